//! One step of a capsule through its obstacles: along walls, up and down slopes and stairs, and
//! through the air.

use rapier3d::glamx::Vec3;
use rapier3d::na::ComplexField;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::prelude::ColliderHandle;
use serde::Serialize;

use super::obstacles::{CLEAR, Capsule, Contact, Obstacles};
use modloom_content::Body;

/// How far a capsule is moved out of what it overlaps in one stride, in metres.
const ESCAPE: f32 = 0.3;
/// What is allowed for rounding when heights are compared, in metres.
const SLACK: f32 = 0.01;

/// What a capsule stands on.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Footing {
    /// How far that is above its feet. A round foot hangs below the edge of a stair.
    lip: f32,
    #[serde(skip)]
    pub collider: ColliderHandle,
}

/// Where a capsule is, and how it moves apart from its own walking.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Motion {
    pub feet: Vec3,
    /// The velocity from jumps, falls and shoves. It is added to walking, and ground friction slows
    /// it down.
    pub push: Vec3,
    /// What the capsule stands on. In the air it has none.
    pub footing: Option<Footing>,
}

impl Motion {
    /// Creates the motion of a capsule that has just been put somewhere, and has yet to find the
    /// ground.
    pub fn at_rest(feet: Vec3) -> Self {
        Self {
            feet,
            push: Vec3::ZERO,
            footing: None,
        }
    }
}

/// What a body can climb.
#[derive(Clone, Copy)]
pub struct Gait {
    /// The highest step, in metres.
    step: f32,
    /// The cosine of the steepest slope. A surface whose normal has at least this `y` can be stood
    /// on.
    level: f32,
    /// The tangent of the steepest slope.
    rise: f32,
}

impl Gait {
    pub fn of(body: &Body) -> Self {
        // The margin lets it stand on a slope of exactly that angle.
        let (sine, cosine) = ComplexField::sin_cos((body.slope as f32 + 0.1).to_radians());
        Self {
            step: body.step as f32,
            level: cosine,
            rise: sine / cosine,
        }
    }

    /// All that a stride can reach if it goes as far as `motion`.
    pub fn reach(self, capsule: Capsule, feet: Vec3, motion: Vec3) -> Aabb {
        let across = motion.with_y(0.0).length();
        let upward = motion.y.abs() + across * self.rise + self.step + ESCAPE;
        let margin = Vec3::splat(across + motion.y.abs() / 2.0 + ESCAPE).with_y(upward);
        let whole = capsule.aabb(feet);
        Aabb::new(
            whole.mins - margin - Vec3::Y * capsule.radius,
            whole.maxs + margin,
        )
    }
}

pub struct Walker<'a> {
    pub obstacles: Obstacles<'a>,
    pub gait: Gait,
}

/// The end of a level slide, and the first thing that stood in its way.
struct Slid {
    feet: Vec3,
    push: Vec3,
    wall: Option<Contact>,
}

impl Walker<'_> {
    /// Moves by `own` velocity and by the push for `dt` seconds.
    pub fn stride(&self, from: Motion, own: Vec3, dt: f32) -> Motion {
        let start = self.escape(from.feet);
        let across = (own + from.push).with_y(0.0) * dt;
        // This is the height of what the capsule stands on, unless it is in the air or is leaving
        // the ground.
        let mut floor = from
            .footing
            .filter(|_| from.push.y <= 0.0)
            .map(|footing| start.y + footing.lip);
        let mut slid = self.slide(start, across, from.push);
        if let Some((level, wall)) = floor.zip(slid.wall) {
            // The lowest lift that clears the obstacle comes first, since a lintel may leave room
            // for no more.
            let highest = level + self.gait.step + SLACK;
            let over_the_edge = (wall.normal.y > 0.05).then_some(wall.point.y + SLACK);
            for top in over_the_edge.into_iter().chain([highest]) {
                let Some((stepped, level)) =
                    self.step_up(start, across, from.push, top.min(highest), highest)
                else {
                    continue;
                };
                let gets_further =
                    (stepped.feet - slid.feet).dot(across) > 1e-3 * across.length_squared();
                if gets_further {
                    slid = stepped;
                    floor = Some(level);
                    break;
                }
            }
        }
        let Slid { feet, push, .. } = slid;
        let stays_down =
            floor.and_then(|floor| self.step_down(feet, floor, across.length() * self.gait.rise));
        match stays_down {
            Some((feet, footing)) => Motion {
                feet,
                push: push.with_y(0.0),
                footing: Some(footing),
            },
            None => self.fly(feet, push, dt),
        }
    }

    /// Moves out of what it overlaps, without going into anything else.
    fn escape(&self, start: Vec3) -> Vec3 {
        let mut feet = start;
        for _ in 0..3 {
            let deepest = self
                .obstacles
                .contacts(feet, -CLEAR / 2.0)
                .min_by(|a, b| a.gap.total_cmp(&b.gap));
            let Some(Contact { normal, gap, .. }) = deepest else {
                break;
            };
            feet = self
                .glide(
                    feet,
                    normal * (-gap).min(ESCAPE - feet.distance(start)).max(0.0),
                )
                .0;
        }
        feet
    }

    /// Moves along whatever it meets, in any direction. Gives the first contact too.
    pub fn glide(&self, mut feet: Vec3, mut motion: Vec3) -> (Vec3, Option<Contact>) {
        let mut first_contact = None;
        let mut last_normal: Option<Vec3> = None;
        for _ in 0..4 {
            let Some((share, contact)) = self.obstacles.cast(feet, motion) else {
                return (feet + motion, first_contact);
            };
            feet += motion * share;
            let rest = motion * (1.0 - share);
            motion = rest.reject_from_normalized(contact.normal);
            // Between two surfaces, the capsule follows the crease.
            if let Some(other) = last_normal
                && motion.dot(other) < 0.0
            {
                motion =
                    rest.project_onto_normalized(other.cross(contact.normal).normalize_or_zero());
            }
            last_normal = Some(contact.normal);
            first_contact.get_or_insert(contact);
        }
        (feet, first_contact)
    }

    /// Moves on the level, and up the slopes that it can walk. Anything steeper is an upright wall.
    fn slide(&self, feet: Vec3, across: Vec3, push: Vec3) -> Slid {
        let mut slid = Slid {
            feet,
            push,
            wall: None,
        };
        if across == Vec3::ZERO {
            return slid;
        }
        let mut motion = across;
        let mut last_wall = Vec3::ZERO;
        for _ in 0..6 {
            let Some((share, contact)) = self.obstacles.cast(slid.feet, motion) else {
                slid.feet += motion;
                break;
            };
            slid.feet += motion * share;
            let normal = contact.normal;
            let rest = motion.with_y(0.0) * (1.0 - share);
            if normal.y >= self.gait.level {
                motion = rest.with_y(-rest.dot(normal) / normal.y);
                continue;
            }
            let wall = normal.with_y(0.0).normalize_or_zero();
            let along_wall = |velocity: Vec3| velocity - wall * velocity.dot(wall).min(0.0);
            motion = along_wall(rest);
            slid.push = along_wall(slid.push);
            slid.wall.get_or_insert(contact);
            let is_cornered = motion.dot(across) <= 0.0 || motion.dot(last_wall) < -1e-5;
            if is_cornered {
                break;
            }
            last_wall = wall;
        }
        slid
    }

    /// Lifts the feet to the height `top`, slides, and comes down on something no higher than
    /// `highest`.
    fn step_up(
        &self,
        start: Vec3,
        across: Vec3,
        push: Vec3,
        top: f32,
        highest: f32,
    ) -> Option<(Slid, f32)> {
        let lift = Vec3::Y * (top - start.y).max(0.0);
        let lift = lift
            * self
                .obstacles
                .cast(start, lift)
                .map_or(1.0, |(share, _)| share);
        let slid = self.slide(start + lift, across, push);
        let (feet, _, floor) = self.land(slid.feet, slid.feet.y - start.y + SLACK, highest)?;
        (floor <= highest).then_some((Slid { feet, ..slid }, floor))
    }

    /// Keeps to the ground where that falls away by no more than a step and `slope`.
    fn step_down(&self, feet: Vec3, floor: f32, slope: f32) -> Option<(Vec3, Footing)> {
        let lowest = floor - self.gait.step - slope - SLACK;
        let reach = feet.y - lowest + self.obstacles.capsule.radius;
        let (landed, contact, floor) = self.land(feet, reach, floor + self.gait.step)?;
        if floor < lowest {
            return None;
        }
        // It walks off an edge as if its foot were flat, so that a jump from there loses no height.
        let height = if contact.normal.y >= self.gait.level {
            landed.y
        } else {
            landed.y.max(feet.y.min(floor))
        };
        Some((
            feet.with_y(height),
            Footing {
                lip: floor - height,
                collider: contact.collider,
            },
        ))
    }

    /// Drops by up to `reach` onto something that it can stand on. Gives its feet, the contact and
    /// the floor's height.
    fn land(&self, feet: Vec3, reach: f32, highest: f32) -> Option<(Vec3, Contact, f32)> {
        let (share, first) = self.obstacles.cast(feet, Vec3::NEG_Y * reach)?;
        let feet = feet + Vec3::NEG_Y * reach * share;
        if first.normal.y >= self.gait.level {
            return Some((
                feet - Vec3::Y * first.gap.max(-CLEAR) / first.normal.y,
                first,
                first.point.y,
            ));
        }
        // At the foot of a steep slope, it touches that and the floor at once.
        self.obstacles
            .contacts(feet, SLACK)
            .find_map(|contact| Some((feet, contact, self.floor_at(&contact, highest)?)))
    }

    /// The height of the floor that a contact belongs to. An edge's normal says nothing, so that is
    /// looked for behind it.
    fn floor_at(&self, &Contact { normal, point, .. }: &Contact, highest: f32) -> Option<f32> {
        if normal.y >= self.gait.level {
            return Some(point.y);
        }
        if normal.y <= 0.02 {
            return None;
        }
        for inset in [0.02, 0.2] {
            let top = (point.y + 3.0 * inset).min(highest) + SLACK;
            let from = (point - normal.with_y(0.0).normalize_or_zero() * inset).with_y(top);
            if let Some(hit) = self
                .obstacles
                .cast_ray_down(from, (top - point.y + 3.0 * SLACK).max(0.0))
                && hit.time_of_impact > 0.0
                && hit.normal.y >= self.gait.level
            {
                return Some(top - hit.time_of_impact);
            }
        }
        None
    }

    /// Moves up or down through the air, and lands if it meets a floor.
    fn fly(&self, start: Vec3, push: Vec3, dt: f32) -> Motion {
        let rise = push.y * dt;
        let stopped = push.with_y(0.0);
        let standing = |feet: Vec3, floor: f32, collider| Motion {
            feet,
            push: stopped,
            footing: Some(Footing {
                lip: floor - feet.y,
                collider,
            }),
        };
        let highest = start.y + self.obstacles.capsule.radius;
        if rise <= 0.0
            && let Some((feet, contact, floor)) = self.land(start, SLACK - rise, highest)
        {
            return standing(feet, floor, contact.collider);
        }
        match self.glide(start, Vec3::Y * rise) {
            // One that is wedged between steep sides stands there, and so can jump out.
            (feet, Some(contact)) if push.y < -1.0 && feet.y - start.y > rise * 0.05 => {
                standing(feet, feet.y, contact.collider)
            }
            (feet, Some(contact)) if contact.normal.y < -0.7 => Motion {
                feet,
                push: stopped,
                footing: None,
            },
            (feet, _) => Motion {
                feet,
                push,
                footing: None,
            },
        }
    }
}
