// A small mod to play in: flat ground, a car, and a nitro pickup in front of it.

export const MAP = "field/maps/field.json";
export const SCRIPT = "field/maps/field.lua";

export const FIELD = {
  "field/mod.json": `{ "name": "field", "version": "1.0.0" }`,
  [MAP]: `{
  // Nothing but grass.
  "elements": [
    { "id": "ground", "kind": "object", "position": [0, -0.5, 0], "scale": [2000, 1, 2000] },
    { "id": "start", "kind": "spawn_point", "position": [0, 0, 0], "vehicleId": "sedan" },

    /* Straight ahead. */
    { "id": "gas", "kind": "race_pickup", "pickupType": "nitro", "position": [0, 1, -15], "respawn": 3 },
    { "id": "fix", "kind": "race_pickup", "pickupType": "repair", "position": [6, 2, -12] }, // To the right.
  ]
}
`,
  [SCRIPT]: `State.taken = State.taken or 0
Hud.set("motto", { text = "first version", anchor = "topLeft" })
Events.on("map:race_pickup_consumed", function()
  State.taken = State.taken + 1
end)
`,
};
