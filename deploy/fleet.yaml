# An Agones fleet. Build your image on deploy/Dockerfile's, with your mods and server.json copied into /srv/modloom.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: modloom
spec:
  replicas: 2
  template:
    spec:
      ports:
        - { name: default, protocol: TCP, containerPort: 4650 }
      health: { initialDelaySeconds: 10, periodSeconds: 5, failureThreshold: 3 }
      lists:
        players: { capacity: 32 }
      template:
        spec:
          containers:
            - name: modloom
              image: modloom
              args: [serve, --max-players, "32", --stop-when-empty, "60"]
              resources:
                requests: { cpu: 250m, memory: 256Mi }
