// This module holds the materials of batches. Their shaders read the `tint` and the `look` of each instance, which
// batch.ts describes.

import * as THREE from "three";
import { ICON_GRID, iconAtlas } from "./icons";

/** This uniform holds the match time in seconds, for the shaders that pulse or spin. */
export const timeUniform = { value: 0 };

/** Returns the scale of a pulsing element at this match time. The billboard shader has the same formula. */
export function pulseScaleAt(seconds: number): number {
  return 1 + 0.1 * Math.sin(seconds * 4);
}

const VARYINGS = "varying vec4 vTint; varying vec4 vLook; varying vec3 vWorld;";
const ATTRIBUTES = "attribute vec4 tint; attribute vec4 look;";

/** This shader code draws a faint line every four metres, which gives the eye something to judge speed by. */
const GRID_LINES = `
  vec3 blur = fwidth(vWorld) + 1e-5;
  vec3 line = (1.0 - smoothstep(vec3(0.04), 0.04 + 1.5 * blur, abs(mod(vWorld + 2.13, 4.0) - 2.0))) * 0.08 / (0.08 + blur);
  diffuseColor.rgb = mix(diffuseColor.rgb, diffuseColor.rgb * (diffuseColor.g < 0.07 ? 1.5 : 0.7), max(line.x, line.z) * step(blur.y, 0.7 * length(blur.xz)));`;

/** Patches a lit material so that it applies each instance's tint and emission (`look.x`), and returns it. */
export function withInstanceTint<M extends THREE.Material>(material: M, { grid }: { grid: boolean }): M {
  material.customProgramCacheKey = () => `tinted ${String(grid)}`;
  material.onBeforeCompile = (shader) => {
    // In a replacement, `$&` stands for the matched `#include` line, so the new code runs just after that line.
    shader.vertexShader = `${ATTRIBUTES} ${VARYINGS}\n${shader.vertexShader}`.replace(
      "#include <project_vertex>",
      `$&
      vTint = tint;
      vLook = look;
      vWorld = (instanceMatrix * vec4(transformed, 1.0)).xyz;`,
    );
    shader.fragmentShader = `${VARYINGS}\n${shader.fragmentShader}`.replace(
      "#include <color_fragment>",
      `$&
      diffuseColor *= vTint;
      totalEmissiveRadiance += diffuseColor.rgb * vLook.x;
      diffuseColor.rgb /= 1.0 + vLook.x;
      ${grid ? GRID_LINES : ""}`,
    );
  };
  return material;
}

export const solid = withInstanceTint(new THREE.MeshLambertMaterial(), { grid: true });
export const glass = withInstanceTint(new THREE.MeshLambertMaterial({ transparent: true, depthWrite: false }), {
  grid: false,
});
/** This glass is also visible from inside, because the camera may be inside a large explosion. */
export const doubleSidedGlass = withInstanceTint(
  new THREE.MeshLambertMaterial({ transparent: true, depthWrite: false, side: THREE.DoubleSide }),
  { grid: false },
);
export const paint = withInstanceTint(
  new THREE.MeshPhongMaterial({ vertexColors: true, shininess: 70, specular: "#555" }),
  { grid: false },
);
export const wireframe = withInstanceTint(new THREE.MeshLambertMaterial({ wireframe: true, fog: false }), {
  grid: false,
});

/**
 * Creates a translucent material that ignores the lights. The `vertex` code must declare `vec4 eye`, the vertex's
 * position in view space. The `fragment` code may change `vec4 color`.
 */
function createUnlitMaterial(vertex: string, fragment: string): THREE.ShaderMaterial {
  return new THREE.ShaderMaterial({
    uniforms: { time: timeUniform, icons: { value: iconAtlas } },
    transparent: true,
    depthWrite: false,
    side: THREE.DoubleSide,
    forceSinglePass: true,
    vertexShader: `
      #include <common>
      #include <logdepthbuf_pars_vertex>
      uniform float time; ${ATTRIBUTES} ${VARYINGS} varying vec3 vLocal; varying vec3 vSize;
      void main() {
        vTint = tint;
        vLook = look;
        vLocal = position;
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
        // A surface fades as it nears the camera, so that it does not flash across the screen.
        gl_FragColor = vec4(color.rgb, color.a * smoothstep(1.0, 7.0, length(vWorld)));
        #include <colorspace_fragment>
      }`,
  });
}

/** This material draws coronas and icons, which face the camera. A corona has -1 as its icon (`look.w`). */
export const billboard = createUnlitMaterial(
  `vec4 eye = viewMatrix * instanceMatrix[3];
   vec2 size = vec2(max(vSize.x, vSize.z) * cos(time * look.z), vSize.y);
   eye.xy += position.xy * size * (1.0 + 0.1 * look.y * sin(time * 4.0));`,
  `float radius = length(vLocal.xy) * 2.0;
   float glow = pow(max(0.0, 1.0 - radius), 0.9);
   if (vLook.w < -0.5) {
     color = vec4(mix(color.rgb, vec3(max(vLook.x, 0.5)), pow(glow, 4.0)), color.a * glow * 1.3);
   } else {
     vec2 uv = clamp(vLocal.xy / 0.72 + 0.5, 0.0, 1.0);
     float cell = floor(vLook.w + 0.5);
     float row = floor((cell + 0.5) / ${ICON_GRID}.0);
     vec4 icon = texture2D(icons, (vec2(cell - row * ${ICON_GRID}.0, row) + uv) / ${ICON_GRID}.0);
     vec3 face = mix(color.rgb * mix(0.08, 1.0, icon.g), vec3(1.0), icon.r * 0.85);
     color = vec4(mix(color.rgb, face, icon.a), color.a * max(icon.a, glow * 1.2));
   }`,
);

/** Creates the light of a checkpoint. It is strongest at the checkpoint's own height, and at the posts on its sides. */
function createBeamMaterial(postStrength: number): THREE.ShaderMaterial {
  return createUnlitMaterial(
    "vec4 eye = viewMatrix * instanceMatrix * vec4(position, 1.0);",
    `float height = abs(vLocal.y) * vSize.y;
     float edge = ${postStrength.toFixed(1)} * (1.0 - smoothstep(0.0, 0.7, (0.5 - abs(vLocal.x)) * vSize.x));
     color.a *= min(3.0, 0.12 + exp(-height / 5.0) * 0.8 + edge) * (1.0 - smoothstep(0.42, 0.5, abs(vLocal.y)));`,
  );
}

/** A box-shaped checkpoint is a gate, with a post at each side. */
export const gateBeam = createBeamMaterial(2);
/** A round checkpoint has no sides, so it has no posts. */
export const roundBeam = createBeamMaterial(0);
