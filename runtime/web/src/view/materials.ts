// Materials for instanced things. Each instance has a `tint` (linear RGB and alpha) and a `look`.

import * as THREE from "three";
import { ICON_COUNT, iconAtlas } from "./icons";

/** Match time in seconds, for everything that pulses or spins. */
export const time = { value: 0 };

/** The same swelling as in the billboard shader. */
export function pulseAt(seconds: number): number {
  return 1 + 0.1 * Math.sin(seconds * 4);
}

const VARYINGS = "varying vec4 vTint; varying vec4 vLook; varying vec3 vWorld;";
const ATTRIBUTES = "attribute vec4 tint; attribute vec4 look;";

/**
 * Teaches a lit material the instance's tint and emission (`look.x`). With `grid`, faint lines every four metres
 * give the eye something to judge speed by.
 */
export function tinted<M extends THREE.Material>(material: M, grid: boolean): M {
  material.customProgramCacheKey = () => `tinted ${String(grid)}`;
  material.onBeforeCompile = (shader) => {
    shader.vertexShader = `${ATTRIBUTES} ${VARYINGS}\n${shader.vertexShader}`.replace(
      "#include <project_vertex>",
      "$& \n vTint = tint; vLook = look; vWorld = (instanceMatrix * vec4(transformed, 1.0)).xyz;",
    );
    const lines = `
      vec3 blur = fwidth(vWorld) + 1e-5;
      vec3 line = (1.0 - smoothstep(vec3(0.04), 0.04 + 1.5 * blur, abs(mod(vWorld + 2.13, 4.0) - 2.0))) * 0.08 / (0.08 + blur);
      diffuseColor.rgb = mix(diffuseColor.rgb, diffuseColor.rgb * (diffuseColor.g < 0.07 ? 1.5 : 0.7), max(line.x, line.z) * step(blur.y, 0.7 * length(blur.xz)));`;
    shader.fragmentShader = `${VARYINGS}\n${shader.fragmentShader}`.replace(
      "#include <color_fragment>",
      `$& \n diffuseColor *= vTint; totalEmissiveRadiance += diffuseColor.rgb * vLook.x; diffuseColor.rgb /= 1.0 + vLook.x; ${grid ? lines : ""}`,
    );
  };
  return material;
}

export const solid = tinted(new THREE.MeshLambertMaterial(), true);
export const glass = tinted(new THREE.MeshLambertMaterial({ transparent: true, depthWrite: false }), false);
/** Glass that is also seen from inside, as a large blast must be. */
export const flame = tinted(
  new THREE.MeshLambertMaterial({ transparent: true, depthWrite: false, side: THREE.DoubleSide }),
  false,
);
export const paint = tinted(
  new THREE.MeshPhongMaterial({ vertexColors: true, shininess: 70, specular: "#555" }),
  false,
);
export const wire = tinted(new THREE.MeshLambertMaterial({ wireframe: true, fog: false }), false);

function unlit(vertex: string, fragment: string): THREE.ShaderMaterial {
  return new THREE.ShaderMaterial({
    uniforms: { time, icons: { value: iconAtlas } },
    transparent: true,
    depthWrite: false,
    side: THREE.DoubleSide,
    forceSinglePass: true,
    vertexShader: `
      #include <common>
      #include <logdepthbuf_pars_vertex>
      uniform float time; ${ATTRIBUTES} ${VARYINGS} varying vec3 vLocal; varying vec3 vSize;
      void main() {
        vTint = tint; vLook = look; vLocal = position;
        vSize = vec3(length(instanceMatrix[0].xyz), length(instanceMatrix[1].xyz), length(instanceMatrix[2].xyz));
        ${vertex}
        vWorld = eye.xyz;
        gl_Position = projectionMatrix * eye;
        #include <logdepthbuf_vertex>
      }`,
    fragmentShader: `
      #include <logdepthbuf_pars_fragment>
      uniform sampler2D icons; ${VARYINGS} varying vec3 vLocal; varying vec3 vSize;
      void main() {
        #include <logdepthbuf_fragment>
        vec4 color = vec4(vTint.rgb * (0.45 + 0.55 * vLook.x), vTint.a);
        ${fragment}
        // What is about to pass through the camera fades, so that it does not flash across the screen.
        gl_FragColor = vec4(color.rgb, color.a * smoothstep(1.0, 7.0, length(vWorld)));
        #include <colorspace_fragment>
      }`,
  });
}

/** Coronas and icons. `look` is the emission, whether it pulses, its spin in radians a second, and its icon or -1. */
export const billboard = unlit(
  `vec4 eye = viewMatrix * instanceMatrix[3];
   vec2 size = vec2(max(vSize.x, vSize.z) * cos(time * look.z), vSize.y);
   eye.xy += position.xy * size * (1.0 + 0.1 * look.y * sin(time * 4.0));`,
  `float radius = length(vLocal.xy) * 2.0;
   float glow = pow(max(0.0, 1.0 - radius), 0.9);
   if (vLook.w < -0.5) {
     color = vec4(mix(color.rgb, vec3(max(vLook.x, 0.5)), pow(glow, 4.0)), color.a * glow * 1.3);
   } else {
     vec2 uv = clamp(vLocal.xy / 0.72 + 0.5, 0.0, 1.0);
     vec4 icon = texture2D(icons, vec2((floor(vLook.w + 0.5) + uv.x) / ${ICON_COUNT}.0, uv.y));
     vec3 face = mix(color.rgb * mix(0.08, 1.0, icon.g), vec3(1.0), icon.r * 0.85);
     color = vec4(mix(color.rgb, face, icon.a), color.a * max(icon.a, glow * 1.2));
   }`,
);

/** Checkpoints: light that is strongest at the checkpoint's own height, and at a box's edges. */
function beam(posts: number): THREE.ShaderMaterial {
  return unlit(
    "vec4 eye = viewMatrix * instanceMatrix * vec4(position, 1.0);",
    `float height = abs(vLocal.y) * vSize.y;
     float edge = ${posts.toFixed(1)} * (1.0 - smoothstep(0.0, 0.7, (0.5 - abs(vLocal.x)) * vSize.x));
     color.a *= min(3.0, 0.12 + exp(-height / 5.0) * 0.8 + edge) * (1.0 - smoothstep(0.42, 0.5, abs(vLocal.y)));`,
  );
}

/** A box is a gate, with a post at each side. A round one has no sides. */
export const [gateBeam, roundBeam] = [beam(2), beam(0)];
