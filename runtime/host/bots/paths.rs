//! The ways that a body can go on a map. They are found by trying each step, a few in every tick,
//! and all bots share them.

use std::collections::VecDeque;

use rapier3d::glamx::{IVec3, Vec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use modloom_content::Body;
use modloom_sim::Sim;

/// The size of a cell, in metres. Each holds at most one place.
const CELL: f32 = 1.25;
/// How many places are explored in a tick, and in all.
const PER_TICK: usize = 6;
const MOST: usize = 40_000;
/// A step that ends further off than this has ridden a jump pad or a teleport, or has fallen, in
/// metres.
const FAR: f32 = 3.0 * CELL;

/// One step of a way.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    /// Where to head, and where that ends.
    pub toward: Vec3,
    pub end: Vec3,
    pub jumps: bool,
}

#[derive(Clone)]
struct Place {
    feet: Vec3,
    /// The place that each step leads to, its direction, and whether it is a jump.
    steps: SmallVec<[(u32, u8, bool); 8]>,
}

#[derive(Clone, Default)]
pub struct Paths {
    places: Vec<Place>,
    by_cell: FxHashMap<IVec3, u32>,
    unexplored: VecDeque<u32>,
}

/// How each place is reached from one of them.
pub struct Survey<'a> {
    paths: &'a Paths,
    /// For each place, the number of steps, the place before, and which of that one's steps leads
    /// here.
    reached: Vec<Option<(u32, u32, u8)>>,
}

fn cell_of(feet: Vec3) -> IVec3 {
    (feet / CELL).round().as_ivec3()
}

/// The middle of the next cell in one of eight directions.
fn neighbour(feet: Vec3, direction: u8) -> Vec3 {
    const STEPS: [(i32, i32); 8] = [
        (1, 0),
        (0, 1),
        (-1, 0),
        (0, -1),
        (1, 1),
        (-1, 1),
        (-1, -1),
        (1, -1),
    ];
    let (x, z) = STEPS[usize::from(direction)];
    ((cell_of(feet) + IVec3::new(x, 0, z)).as_vec3() * CELL).with_y(feet.y)
}

impl Paths {
    /// Roughly the memory that they take, in bytes.
    pub fn bytes(&self) -> usize {
        self.places.len() * (size_of::<Place>() + 32)
    }

    pub fn is_explored(&self) -> bool {
        self.unexplored.is_empty()
    }

    pub fn knows(&self, feet: Vec3) -> bool {
        self.places.len() >= MOST || self.by_cell.contains_key(&cell_of(feet))
    }

    /// The place of this cell. A new one is explored in its turn.
    pub fn add(&mut self, feet: Vec3) -> u32 {
        *self.by_cell.entry(cell_of(feet)).or_insert_with(|| {
            self.places.push(Place {
                feet,
                steps: SmallVec::new(),
            });
            *self.unexplored.push_back_mut(self.places.len() as u32 - 1)
        })
    }

    pub fn explore(&mut self, sim: &Sim, body: &Body) {
        for _ in 0..PER_TICK {
            let Some(from) = self
                .unexplored
                .pop_front()
                .filter(|_| self.places.len() < MOST)
            else {
                return self.unexplored.clear();
            };
            let feet = self.places[from as usize].feet;
            for direction in 0..8 {
                let toward = neighbour(feet, direction);
                let gets_there = |end: &Vec3| {
                    cell_of(end.with_y(feet.y)) == cell_of(toward) || end.distance(feet) > FAR
                };
                let walked = sim.rehearse(body, feet, toward, false);
                // A jump is worth trying only against something in the way.
                let jumped = || {
                    (direction < 4 && walked.is_some())
                        .then(|| sim.rehearse(body, feet, toward, true))
                        .flatten()
                };
                let step = walked
                    .filter(gets_there)
                    .map(|end| (end, false))
                    .or_else(|| jumped().filter(gets_there).map(|end| (end, true)));
                if let Some((end, jumps)) = step {
                    let to = self.add(end);
                    self.places[from as usize]
                        .steps
                        .push((to, direction, jumps));
                }
            }
        }
    }

    /// The places in the cells around a point, the nearest first.
    fn around(&self, point: Vec3) -> impl Iterator<Item = u32> + use<> {
        let cells = (0..27).map(|at| cell_of(point) + IVec3::new(at % 3, at / 3 % 3, at / 9) - 1);
        let mut found: Vec<u32> = cells
            .filter_map(|cell| self.by_cell.get(&cell).copied())
            .collect();
        let distance = |place: &u32| self.places[*place as usize].feet.distance(point);
        found.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        found.into_iter()
    }

    pub fn survey(&self, from: Vec3) -> Survey<'_> {
        let mut reached = vec![None; self.places.len()];
        let mut pending: VecDeque<(u32, u32)> =
            self.around(from).take(1).map(|start| (start, 0)).collect();
        pending
            .iter()
            .for_each(|&(start, _)| reached[start as usize] = Some((0, start, 0)));
        while let Some((place, count)) = pending.pop_front() {
            for (step, &(to, ..)) in (0..).zip(&self.places[place as usize].steps) {
                if reached[to as usize].is_none() {
                    reached[to as usize] = Some((count + 1, place, step));
                    pending.push_back((to, count + 1));
                }
            }
        }
        Survey {
            paths: self,
            reached,
        }
    }
}

impl Survey<'_> {
    /// The place beside a point and in sight of it, and how many metres it is to get there.
    pub fn beside(&self, sim: &Sim, point: Vec3) -> Option<(u32, f32)> {
        let is_open = |place: &u32| {
            sim.is_in_sight(
                self.paths.places[*place as usize].feet + Vec3::Y * 0.6,
                point + Vec3::Y * 0.3,
            )
        };
        let mut near = self
            .paths
            .around(point)
            .filter(|&place| self.reached[place as usize].is_some())
            .take(4)
            .filter(is_open);
        near.find_map(|place| Some((place, self.reached[place as usize]?.0 as f32 * CELL)))
    }

    /// The place that can be reached and is nearest to a point.
    pub fn nearest(&self, point: Vec3) -> Option<u32> {
        let distance = |place: &u32| {
            self.paths.places[*place as usize]
                .feet
                .distance_squared(point)
        };
        self.places()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    pub fn places(&self) -> impl Iterator<Item = u32> {
        (0..)
            .zip(&self.reached)
            .filter_map(|(place, reached)| reached.map(|_| place))
    }

    /// The way to a place, with its last leg first.
    pub fn way_to(&self, mut place: u32) -> Vec<Leg> {
        let (places, mut legs) = (&self.paths.places, Vec::new());
        while let Some((1.., before, step)) = self.reached[place as usize] {
            let (from, end) = (&places[before as usize], places[place as usize].feet);
            let (_, direction, jumps) = from.steps[usize::from(step)];
            legs.push(Leg {
                toward: if end.distance(from.feet) > FAR {
                    neighbour(from.feet, direction)
                } else {
                    end
                },
                end,
                jumps,
            });
            place = before;
        }
        legs
    }
}
