// The renderer, the sky and the sun.

import * as THREE from "three";

const HORIZON = new THREE.Color("#c9ddee");
const ZENITH = new THREE.Color("#4f8fd6");
const TO_SUN = new THREE.Vector3(0.5, 0.8, 0.35).normalize();
const FROM_SUN_VIEW = new THREE.Quaternion().setFromRotationMatrix(
  new THREE.Matrix4().lookAt(TO_SUN, new THREE.Vector3(), THREE.Object3D.DEFAULT_UP),
);
const INTO_SUN_VIEW = FROM_SUN_VIEW.clone().invert();
/** Shadows fall within this many metres of what the camera looks at. */
const SHADOW_REACH = 90;
const SHADOW_TEXELS = 2048;

export class Stage {
  readonly scene = new THREE.Scene();
  readonly camera = new THREE.PerspectiveCamera(62, 1, 0.2, 30_000);
  readonly renderer: THREE.WebGLRenderer;
  private readonly sun = new THREE.DirectionalLight("#fff3dd", 2);
  private readonly sky = makeSky();

  /** `plain` leaves out what a weak graphics card finds costly. */
  constructor(
    canvas: HTMLCanvasElement,
    private readonly plain: boolean,
  ) {
    // Maps lay decoration a centimetre over the ground, and are kilometres wide.
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: !plain, logarithmicDepthBuffer: true });
    this.renderer.shadowMap.enabled = !plain;

    this.scene.fog = new THREE.Fog(HORIZON, 250, 2600);

    this.sun.castShadow = true;
    Object.assign(this.sun.shadow.camera, {
      left: -SHADOW_REACH,
      right: SHADOW_REACH,
      top: SHADOW_REACH,
      bottom: -SHADOW_REACH,
      far: 600,
    });
    this.sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
    // A two-sided mesh would otherwise shadow itself in stripes.
    Object.assign(this.sun.shadow, { normalBias: 0.12, bias: -0.0004 });
    this.scene.add(this.sky, this.sun, this.sun.target, new THREE.HemisphereLight("#e6f0ff", "#a09c8c", 1.7));
    new ResizeObserver(() => this.resize()).observe(canvas);
    this.resize();
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    this.renderer.setPixelRatio(this.plain ? 0.5 : Math.min(devicePixelRatio, 2));
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.camera.aspect = clientWidth / Math.max(clientHeight, 1);
  }

  draw(): void {
    const focus = this.camera
      .getWorldDirection(new THREE.Vector3())
      .multiplyScalar(SHADOW_REACH * 0.6)
      .add(this.camera.position);
    // Moving the shadow map in whole texels keeps shadows from shimmering.
    const texel = (2 * SHADOW_REACH) / SHADOW_TEXELS;
    focus
      .applyQuaternion(INTO_SUN_VIEW)
      .divideScalar(texel)
      .round()
      .multiplyScalar(texel)
      .applyQuaternion(FROM_SUN_VIEW);
    this.sun.target.position.copy(focus);
    this.sun.position.copy(focus).addScaledVector(TO_SUN, 300);
    this.sky.position.copy(this.camera.position);
    this.camera.updateProjectionMatrix();
    this.renderer.render(this.scene, this.camera);
  }

  /** Where a point is on the page, in CSS pixels, unless it is behind the camera. */
  project(point: THREE.Vector3): { x: number; y: number } | undefined {
    const { x, y, z } = point.clone().project(this.camera);
    const { clientWidth, clientHeight } = this.renderer.domElement;
    return Math.abs(z) < 1 ? { x: ((1 + x) / 2) * clientWidth, y: ((1 - y) / 2) * clientHeight } : undefined;
  }

  /** The ray through a point of the page. */
  rayAt({ offsetX, offsetY }: MouseEvent): THREE.Raycaster {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(
      new THREE.Vector2((offsetX / clientWidth) * 2 - 1, 1 - (offsetY / clientHeight) * 2),
      this.camera,
    );
    return raycaster;
  }
}

function makeSky(): THREE.Mesh {
  const dome = new THREE.SphereGeometry(100, 16, 32);
  const heights = dome.getAttribute("position");
  const colors = Array.from({ length: heights.count }, (_, at) =>
    HORIZON.clone()
      .lerp(ZENITH, Math.max(0, heights.getY(at) / 100) ** 0.45)
      .toArray(),
  );
  dome.setAttribute("color", new THREE.Float32BufferAttribute(colors.flat(), 3));
  const material = new THREE.MeshBasicMaterial({
    vertexColors: true,
    side: THREE.BackSide,
    depthTest: false,
    depthWrite: false,
    fog: false,
  });
  return Object.assign(new THREE.Mesh(dome, material), { renderOrder: -1 });
}
