//! Taking cover behind walls and vehicles.

use rapier3d::glamx::Vec3;
use rapier3d::prelude::Ray;
use serde::Serialize;

use super::{Activity, CharacterState};
use crate::physics::{SIGHT, VEHICLES};
use crate::{Button, CharacterId, Sim};

/// The gap that a character keeps to its cover, in metres.
const GAP: f32 = 0.05;
/// How much further off the cover may get and still be there, in metres.
const RECESS: f32 = 0.35;
/// How far a character may lag behind its place and still move that place along, in metres.
const LAG: f32 = 0.1;
/// What is allowed for rounding when the height of cover is judged, in metres.
const SLACK: f32 = 0.02;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cover {
    /// Where the character stands while it is hidden.
    anchor: Vec3,
    /// Away from the cover, on the level.
    normal: Vec3,
    is_low: bool,
    is_exposed: bool,
    /// How far it has stepped out past an edge.
    peek: Vec3,
}

impl Cover {
    pub fn place(&self) -> Vec3 {
        self.anchor + self.peek
    }

    /// Moves the character's place along with the platform that it stands on.
    pub fn carry(&mut self, shift: Vec3) {
        self.anchor += shift;
    }

    pub fn crouches(&self) -> bool {
        self.is_low && !self.is_exposed
    }
}

impl CharacterState {
    /// In cover, whether it is exposed. One who is hidden can neither shoot nor be shot.
    pub fn is_exposed(&self) -> Option<bool> {
        if let Activity::Cover(cover) = &self.activity {
            Some(cover.is_exposed)
        } else {
            None
        }
    }

    /// The way that leads away from its cover.
    pub fn cover_normal(&self) -> Option<Vec3> {
        if let Activity::Cover(cover) = &self.activity {
            Some(cover.normal)
        } else {
            None
        }
    }
}

impl Sim {
    /// The cover that lies within `reach` of `from` along `direction`.
    fn find_cover(
        &self,
        character: &CharacterState,
        from: Vec3,
        direction: Vec3,
        reach: f32,
    ) -> Option<Cover> {
        let body = &character.definition;
        let floor = character.motion.feet.y;
        let face = |height: f32| {
            let ray = Ray::new(from.with_y(floor + height), direction);
            let (_, hit) = self
                .physics
                .first_hit(&ray, reach, SIGHT | VEHICLES, |_| true)?;
            let normal = hit
                .normal
                .with_y(0.0)
                .try_normalize()
                .filter(|_| hit.normal.y.abs() < 0.5)?;
            Some((ray.point_at(hit.time_of_impact).with_y(floor), normal))
        };
        let low = face(body.cover.low as f32 - SLACK);
        let tall = face(body.cover.tall as f32 + SLACK);
        let (point, normal) = low.or(tall)?;
        // A wall some way behind low cover does not make it tall.
        let is_low = tall.is_none_or(|(upper, _)| upper.distance(point) > RECESS);
        let anchor = point + normal * (body.radius as f32 + GAP);
        Some(Cover {
            anchor,
            normal,
            is_low,
            is_exposed: false,
            peek: Vec3::ZERO,
        })
    }

    /// Takes cover, moves along it, or lets go of it.
    pub(super) fn update_cover(&mut self, id: CharacterId) {
        let character = &self.entities[id];
        let is_pressed = character.presses(Button::Cover);
        let is_standing = character.seat.is_none() && character.motion.push.y.abs() < 1.0;
        let cover = if let Activity::Cover(cover) = &character.activity {
            if is_pressed {
                None
            } else {
                self.keep_cover(character, cover)
            }
        } else if is_pressed && is_standing && character.is_free() {
            let aim = character.heading() * Vec3::NEG_Z;
            self.find_cover(
                character,
                character.motion.feet,
                aim,
                character.definition.reach.cover as f32,
            )
        } else {
            return;
        };
        self.entities[id].activity = cover.map_or(Activity::Free, Activity::Cover);
    }

    /// Returns the cover that a character has after this tick, or `None` if it has lost it.
    fn keep_cover(&self, character: &CharacterState, old: &Cover) -> Option<Cover> {
        let body = &character.definition;
        let along = Vec3::Y.cross(old.normal);
        let radius = body.radius as f32;
        let step_out = body.cover.step_out as f32;
        let at = |shift: f32| {
            let found = self.find_cover(
                character,
                old.anchor + along * shift,
                -old.normal,
                radius + GAP + RECESS,
            );
            found.filter(|found| found.normal.dot(old.normal) > 0.7)
        };
        let away = (character.motion.feet - old.anchor).with_y(0.0).length();
        let mut cover = at(0.0).filter(|_| away <= body.reach.cover as f32 + step_out + radius)?;
        // The character does not follow cover that moves. It lets go once that has moved off, or
        // has come too near.
        let drift = (old.anchor - cover.anchor).dot(old.normal);
        if drift < -(GAP + LAG) {
            return None;
        }
        cover.anchor += old.normal * drift;
        cover.is_exposed = character.input.holds(Button::Expose);

        if cover.is_exposed && !cover.is_low {
            // Where there is an edge on both sides, it takes the one that it aims past.
            let aimed = along.dot(character.heading() * Vec3::NEG_Z).signum();
            let edge = [aimed, -aimed]
                .into_iter()
                .find(|side| at(side * (step_out - LAG)).is_none_or(|beyond| beyond.is_low));
            if let Some(side) = edge {
                return Some(Cover {
                    peek: along * side * step_out,
                    ..cover
                });
            }
        }
        let shift = character.wish().dot(along) * body.cover.pace as f32 * self.rules.dt();
        // It stops while all of it is still behind the cover.
        let goes_on = shift != 0.0 && away < LAG && at(shift + radius.copysign(shift)).is_some();
        if goes_on && let Some(moved) = at(shift) {
            return Some(Cover {
                anchor: moved.anchor + moved.normal * drift,
                is_exposed: cover.is_exposed,
                ..moved
            });
        }
        Some(cover)
    }
}
