// The stage owns the renderer, the camera, the sky and the lights.

import * as THREE from "three";

const HORIZON_COLOR = new THREE.Color("#c9ddee");
const ZENITH_COLOR = new THREE.Color("#4f8fd6");

// These distances are in metres.
const SKY_RADIUS = 100;
const NEAR_PLANE = 0.2;
const FAR_PLANE = 30_000;
const FOG_START = 250;
const FOG_END = 2600;
const SUN_DISTANCE = 300;
/** Shadows are drawn within this many metres of a point ahead of the camera. */
const SHADOW_RADIUS = 90;
/** The shadow map has this many texels along each side. */
const SHADOW_MAP_SIZE = 2048;

const PLAIN_PIXEL_RATIO = 0.5;
const MAX_PIXEL_RATIO = 2;

/** This direction points from the ground toward the sun. */
const SUN_DIRECTION = new THREE.Vector3(0.5, 0.8, 0.35).normalize();
/** These rotations convert between the world and the sun's view, in which the shadow map is drawn. */
const SUN_TO_WORLD = new THREE.Quaternion().setFromRotationMatrix(
  new THREE.Matrix4().lookAt(SUN_DIRECTION, new THREE.Vector3(), THREE.Object3D.DEFAULT_UP),
);
const WORLD_TO_SUN = SUN_TO_WORLD.clone().invert();

export class Stage {
  readonly scene = new THREE.Scene();
  readonly camera = new THREE.PerspectiveCamera(62, 1, NEAR_PLANE, FAR_PLANE);
  readonly renderer: THREE.WebGLRenderer;
  private readonly sun = createSun();
  private readonly sky = createSky();

  /** A `plain` stage has no antialiasing, no shadows and a lower resolution, for weak graphics cards. */
  constructor(
    canvas: HTMLCanvasElement,
    private readonly plain: boolean,
  ) {
    // The depth buffer is logarithmic because maps are kilometres wide, but may lay decoration only a centimetre
    // above the ground.
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: !plain, logarithmicDepthBuffer: true });
    this.renderer.shadowMap.enabled = !plain;

    this.scene.fog = new THREE.Fog(HORIZON_COLOR, FOG_START, FOG_END);
    const ambientLight = new THREE.HemisphereLight("#e6f0ff", "#a09c8c", 1.7);
    this.scene.add(this.sky, this.sun, this.sun.target, ambientLight);
    new ResizeObserver(() => this.resize()).observe(canvas);
    this.resize();
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    this.renderer.setPixelRatio(this.plain ? PLAIN_PIXEL_RATIO : Math.min(devicePixelRatio, MAX_PIXEL_RATIO));
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.camera.aspect = clientWidth / Math.max(clientHeight, 1);
  }

  draw(): void {
    this.updateSun();
    this.sky.position.copy(this.camera.position);
    this.camera.updateProjectionMatrix();
    this.renderer.render(this.scene, this.camera);
  }

  /** Moves the sun so that its shadow map covers the area ahead of the camera. */
  private updateSun(): void {
    const focus = this.camera.getWorldDirection(new THREE.Vector3());
    focus.multiplyScalar(SHADOW_RADIUS * 0.6).add(this.camera.position);

    // Moving the shadow map in whole texels keeps shadows from shimmering.
    const texelSize = (2 * SHADOW_RADIUS) / SHADOW_MAP_SIZE;
    focus.applyQuaternion(WORLD_TO_SUN);
    focus.divideScalar(texelSize).round().multiplyScalar(texelSize);
    focus.applyQuaternion(SUN_TO_WORLD);

    this.sun.target.position.copy(focus);
    this.sun.position.copy(focus).addScaledVector(SUN_DIRECTION, SUN_DISTANCE);
  }

  /** Returns where a point of the world is on the page, in CSS pixels. A point behind the camera has no such place. */
  project(point: THREE.Vector3): { x: number; y: number } | undefined {
    const { x, y, z } = point.clone().project(this.camera);
    const { clientWidth, clientHeight } = this.renderer.domElement;
    const isInDepthRange = Math.abs(z) < 1;
    if (!isInDepthRange) return undefined;
    return { x: ((1 + x) / 2) * clientWidth, y: ((1 - y) / 2) * clientHeight };
  }

  /** Returns the ray from the camera through the pointer. */
  raycasterAt({ offsetX, offsetY }: MouseEvent): THREE.Raycaster {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    const pointer = new THREE.Vector2((offsetX / clientWidth) * 2 - 1, 1 - (offsetY / clientHeight) * 2);
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(pointer, this.camera);
    return raycaster;
  }
}

function createSun(): THREE.DirectionalLight {
  const sun = new THREE.DirectionalLight("#fff3dd", 2);
  sun.castShadow = true;
  const { shadow } = sun;
  shadow.camera.left = -SHADOW_RADIUS;
  shadow.camera.right = SHADOW_RADIUS;
  shadow.camera.top = SHADOW_RADIUS;
  shadow.camera.bottom = -SHADOW_RADIUS;
  shadow.camera.far = 2 * SUN_DISTANCE;
  shadow.mapSize.setScalar(SHADOW_MAP_SIZE);
  // Without these biases, a two-sided mesh would shadow itself in stripes.
  shadow.normalBias = 0.12;
  shadow.bias = -0.0004;
  return sun;
}

/** Creates a dome whose colour blends from the horizon to the zenith. It is drawn first, behind everything else. */
function createSky(): THREE.Mesh {
  const dome = new THREE.SphereGeometry(SKY_RADIUS, 16, 32);
  const positions = dome.getAttribute("position");
  const channels: number[] = [];
  for (let i = 0; i < positions.count; i++) {
    const elevation = Math.max(0, positions.getY(i) / SKY_RADIUS);
    const color = HORIZON_COLOR.clone().lerp(ZENITH_COLOR, elevation ** 0.45);
    channels.push(color.r, color.g, color.b);
  }
  dome.setAttribute("color", new THREE.Float32BufferAttribute(channels, 3));
  const material = new THREE.MeshBasicMaterial({
    vertexColors: true,
    side: THREE.BackSide,
    depthTest: false,
    depthWrite: false,
    fog: false,
  });
  const sky = new THREE.Mesh(dome, material);
  sky.renderOrder = -1;
  return sky;
}
