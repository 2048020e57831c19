//! Keeps fast bodies from passing through the map and through each other.
//!
//! After the physics step, each fast body is swept from its old pose to its new one. A body that
//! meets something is put back to the moment of impact, and keeps its velocity. The next step finds
//! the contact and resolves it.

use std::collections::BTreeSet;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query::sweep_toi::{Sweep, SweepToiStatus, ToiProxy, sweep_time_of_impact};
use rapier3d::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{CHARACTERS, Owner, Physics, for_each_part};
use crate::work::StageLimit;

/// How far a body may go in a tick without a sweep, as a share of its least half extent. Contacts
/// stop such a body.
const SAFE_TRAVEL: f32 = 0.5;
/// How deep a body goes into what it meets, in metres. With less, sliding along a surface would
/// count as meeting it.
const SKIN: f32 = 0.04;
/// The smaller copies of a body that are swept in turn, while it is too deep in something at the
/// start.
const CORES: [f32; 5] = [0.75, 0.6, 0.45, 0.2, 0.05];
/// The gap at which a sweep stops, in metres.
const SLOP: f32 = 0.002;
/// An impact this late in the tick needs no correction.
const END: f32 = 0.999;
/// After this many rounds, bodies that still meet something stay where they began.
const ROUNDS: usize = 8;
/// How many sides a cylinder has in a sweep.
const CYLINDER_SIDES: u32 = 32;
/// Up to this many regions of paths, testing each against each is quicker than building a tree.
const MOST_REGIONS_WITHOUT_TREE: usize = 64;
/// The work of finding a collider near a path, and of one sweep against a convex part.
const NEIGHBOUR_WORK: usize = 8;
const SWEEP_WORK: usize = 60;

/// The way of one body through the tick.
struct Path {
    body: RigidBodyHandle,
    collider: ColliderHandle,
    /// The poses of its collider.
    from: Pose,
    to: Pose,
    /// Whether an impact can change it. Nothing stops a door or a movable object.
    is_free: bool,
    /// How far its furthest point is from its origin.
    radius: f32,
    /// How far it may go without a sweep.
    safe_travel: f32,
    is_corrected: bool,
    /// Whether something that stands still has stopped it.
    has_met_the_map: bool,
}

impl Path {
    fn new(physics: &Physics, handle: RigidBodyHandle, start: &Pose) -> Self {
        let body = &physics.bodies[handle];
        let collider = &physics.colliders[body.colliders()[0]];
        let bounds = collider.shape().compute_local_aabb();
        let is_free = body.is_dynamic();
        Self {
            body: handle,
            collider: body.colliders()[0],
            from: *start * collider.position_wrt_parent().copied().unwrap_or_default(),
            to: *collider.position(),
            is_free,
            radius: bounds.mins.abs().max(bounds.maxs.abs()).length(),
            safe_travel: if is_free {
                bounds.half_extents().min_element() * SAFE_TRAVEL
            } else {
                0.0
            },
            is_corrected: false,
            has_met_the_map: false,
        }
    }

    fn shift(&self) -> Vector {
        self.to.translation - self.from.translation
    }

    /// The most that turning moves any point of it.
    fn swing(&self) -> f32 {
        2.0 * (self.to.rotation * self.from.rotation.conjugate())
            .xyz()
            .length()
            * self.radius
    }

    fn travel(&self) -> f32 {
        self.shift().length() + self.swing()
    }

    fn is_fast(&self) -> bool {
        self.travel() > self.safe_travel
    }

    fn sweep(&self) -> Sweep {
        Sweep::from_poses(&self.from, &self.to, Vector::ZERO)
    }

    /// A box around all that it passes through.
    fn region(&self, physics: &Physics) -> Aabb {
        let shape = physics.colliders[self.collider].shape();
        shape
            .compute_aabb(&self.from)
            .merged(&shape.compute_aabb(&self.to))
            .loosened(self.swing() / 4.0)
    }

    fn end_at(&mut self, to: Pose) {
        self.to = to;
        self.is_corrected = true;
    }
}

/// Finds the paths near a place. rapier's own tree has each body at its new pose, which is enough
/// to find a slow one.
struct PathIndex {
    /// The regions of the paths that are fast or corrected, and the path of each region.
    regions: Vec<Aabb>,
    region_paths: Vec<usize>,
    /// A tree of the regions, if there are so many that it pays.
    tree: Option<Bvh>,
    /// The furthest that any other body has gone.
    slow_travel: f32,
    path_of: FxHashMap<ColliderHandle, usize>,
}

impl PathIndex {
    fn new(physics: &Physics, paths: &[Path]) -> Self {
        let mut regions = Vec::with_capacity(paths.len());
        let mut region_paths = Vec::with_capacity(paths.len());
        let mut slow_travel: f32 = 0.0;
        let mut path_of = FxHashMap::with_capacity_and_hasher(paths.len(), FxBuildHasher);
        for (at, path) in paths.iter().enumerate() {
            path_of.insert(path.collider, at);
            if path.is_fast() {
                regions.push(path.region(physics));
                region_paths.push(at);
            } else {
                slow_travel = slow_travel.max(path.travel());
            }
        }
        let mut index = Self {
            regions,
            region_paths,
            tree: None,
            slow_travel,
            path_of,
        };
        index.build_tree_if_it_pays();
        index
    }

    fn build_tree_if_it_pays(&mut self) {
        if self.tree.is_none() && self.regions.len() > MOST_REGIONS_WITHOUT_TREE {
            self.tree = Some(Bvh::from_leaves(BvhBuildStrategy::Binned, &self.regions));
        }
    }

    /// Adds the new region of a path that has been corrected. Its old one stays, which only finds
    /// it more often.
    fn add(&mut self, path: usize, region: Aabb) {
        if let Some(tree) = &mut self.tree {
            tree.insert(region, self.regions.len() as u32);
        }
        self.regions.push(region);
        self.region_paths.push(path);
        self.build_tree_if_it_pays();
    }

    /// Visits the path of each region that meets a box, in no particular order.
    fn for_each_near(&self, place: &Aabb, mut visit: impl FnMut(usize)) {
        if let Some(tree) = &self.tree {
            for leaf in tree.intersect_aabb(place) {
                visit(self.region_paths[leaf as usize]);
            }
            return;
        }
        for (region, &path) in self.regions.iter().zip(&self.region_paths) {
            if region.intersects(place) {
                visit(path);
            }
        }
    }
}

/// The first thing that a free body meets. Paths are named by their places in the list.
struct Impact {
    /// From 0 to 1.
    time: f32,
    path: usize,
    /// What stands still has no path.
    other: Option<usize>,
}

/// Corrects the poses that the physics step has just given. `starts` has the poses from before the
/// step.
///
/// It returns the bodies that a moving part of the map has jammed against a still one.
pub(super) fn stop_at_impacts(
    physics: &mut Physics,
    starts: &[(RigidBodyHandle, Pose)],
) -> Vec<Owner> {
    let mut paths = Vec::with_capacity(starts.len());
    for (body, start) in starts {
        if physics.bodies[*body].position() != start {
            paths.push(Path::new(physics, *body, start));
        }
    }
    if !paths.iter().any(Path::is_fast) {
        return Vec::new();
    }
    let limit = physics.work.stage_limit();
    let mut index = PathIndex::new(physics, &paths);
    let mut unchecked: BTreeSet<usize> = index.region_paths.iter().copied().collect();
    let mut jammed = Vec::new();
    let mut round = 0;
    while !unchecked.is_empty() {
        let impacts = find_impacts(physics, &mut paths, &mut index, &unchecked, limit);
        if physics.work.must_stop(limit) {
            // Where they began, they were clear of everything.
            for path in paths
                .iter_mut()
                .filter(|path| path.is_free && path.is_fast())
            {
                path.end_at(path.from);
            }
            break;
        }
        unchecked.clear();
        for impact in impacts {
            // A path that has just changed is swept again in the next round.
            if unchecked.contains(&impact.path)
                || impact.other.is_some_and(|other| unchecked.contains(&other))
            {
                continue;
            }
            let path = &paths[impact.path];
            if round >= ROUNDS
                && path.has_met_the_map
                && impact.other.is_some_and(|other| !paths[other].is_free)
            {
                jammed.push(Owner::of(&physics.colliders[path.collider]));
            }
            let changed = if round < ROUNDS {
                correct(&mut paths, &impact)
            } else {
                hold_back(&mut paths, &impact)
            };
            for at in changed.into_iter().flatten() {
                index.add(at, paths[at].region(physics));
                unchecked.insert(at);
            }
        }
        round += 1;
    }
    for path in paths.iter().filter(|path| path.is_corrected) {
        let offset = physics.colliders[path.collider]
            .position_wrt_parent()
            .copied()
            .unwrap_or_default();
        physics.teleport(path.body, path.to * offset.inverse());
    }
    jammed
}

/// Ends paths at an impact, and gives those that it changed.
fn correct(paths: &mut [Path], impact: &Impact) -> [Option<usize>; 2] {
    let own = paths[impact.path].sweep().transform_at(impact.time);
    let Some(at) = impact.other else {
        paths[impact.path].end_at(own);
        paths[impact.path].has_met_the_map = true;
        return [Some(impact.path), None];
    };
    let other = paths[at].sweep().transform_at(impact.time);
    if !paths[at].is_free {
        // A door or a movable object takes the body along for the rest of the tick.
        let carried = paths[at].to * other.inv_mul(&own);
        paths[impact.path].end_at(carried);
        return [Some(impact.path), None];
    }
    // Both keep the motion that they share, so a car that is hit from behind is not held up.
    let shifts = Segment::new(paths[impact.path].shift(), paths[at].shift());
    let rest = shifts.project_local_point(Vector::ZERO, true).point * (1.0 - impact.time);
    paths[impact.path].end_at(own.append_translation(rest));
    paths[at].end_at(other.append_translation(rest));
    [Some(impact.path), Some(at)]
}

/// Keeps the free bodies of an impact where they began, and gives the paths that it changed. This
/// ends a jam.
fn hold_back(paths: &mut [Path], impact: &Impact) -> [Option<usize>; 2] {
    [Some(impact.path), impact.other].map(|at| {
        let path = &mut paths[at?];
        if !path.is_free || path.to == path.from {
            return None;
        }
        path.end_at(path.from);
        at
    })
}

/// The impacts in which an `unchecked` path has a part, the earliest first. A resting body that is
/// hit gains a path.
fn find_impacts(
    physics: &Physics,
    paths: &mut Vec<Path>,
    index: &mut PathIndex,
    unchecked: &BTreeSet<usize>,
    limit: StageLimit,
) -> Vec<Impact> {
    let mut impacts = Vec::new();
    let mut near = Vec::new();
    for &at in unchecked {
        let own = paths[at].collider;
        let region = paths[at].region(physics);
        near.clear();
        index.for_each_near(&region, |path| near.push(paths[path].collider));
        let resting = physics
            .intersect_aabb_conservative(region.loosened(index.slow_travel), QueryFilter::new());
        near.extend(resting.map(|(handle, _)| handle));
        physics.work.add(NEIGHBOUR_WORK * near.len());
        near.sort_unstable_by_key(|handle| handle.into_raw_parts());
        near.dedup();
        if physics.work.is_past(limit) {
            break;
        }
        for &handle in &near {
            let collider = &physics.colliders[handle];
            if handle == own || !is_swept_against(&physics.colliders[own], collider) {
                continue;
            }
            let mut other = index.path_of.get(&handle).copied();
            let resting_body = collider
                .parent()
                .filter(|&body| other.is_none() && physics.bodies[body].is_dynamic());
            if let Some(body) = resting_body {
                other = Some(paths.len());
                index.path_of.insert(handle, paths.len());
                paths.push(Path::new(physics, body, physics.bodies[body].position()));
            }
            let (path, other, obstacle) = match other {
                _ if paths[at].is_free => (at, other, collider),
                Some(other) if paths[other].is_free => (other, Some(at), &physics.colliders[own]),
                _ => continue,
            };
            if let Some(time) = time_of_impact(
                physics,
                &paths[path],
                obstacle,
                other.map(|other| &paths[other]),
            ) {
                impacts.push(Impact { time, path, other });
            }
        }
    }
    impacts.sort_by(|a, b| a.time.total_cmp(&b.time));
    impacts
}

/// Whether two colliders stop each other. Vehicles are swept against characters before the step, by
/// other rules.
fn is_swept_against(a: &Collider, b: &Collider) -> bool {
    let is_character = |collider: &Collider| collider.collision_groups().memberships == CHARACTERS;
    a.collision_groups().test(b.collision_groups()) && is_character(a) == is_character(b)
}

/// When a free body first meets a collider, which follows the path `other` or else stands still.
fn time_of_impact(
    physics: &Physics,
    path: &Path,
    obstacle: &Collider,
    other: Option<&Path>,
) -> Option<f32> {
    let relative_travel = match other {
        Some(other) => path.shift().distance(other.shift()) + path.swing() + other.swing(),
        None => path.travel(),
    };
    if relative_travel <= path.safe_travel {
        return None;
    }
    let shape = physics.colliders[path.collider].shape();
    let (from, to) = other.map_or((*obstacle.position(), *obstacle.position()), |other| {
        (other.from, other.to)
    });
    // This box holds the body's way as the obstacle sees it.
    let region = shape
        .compute_aabb(&from.inv_mul(&path.from))
        .merged(&shape.compute_aabb(&to.inv_mul(&path.to)));
    let region = region.loosened((path.swing() + other.map_or(0.0, Path::swing)) / 4.0);

    let own_sweep = path.sweep();
    let obstacle_shrinks = other.is_some_and(|other| other.is_free);
    let mut first = END;
    for_each_part(obstacle.shape(), &region, |part, offset| {
        let offset = offset.copied().unwrap_or_default();
        let sweep = Sweep::from_poses(&(from * offset), &(to * offset), Vector::ZERO);
        let outline = part
            .shape()
            .as_cylinder()
            .map(|cylinder| cylinder.to_trimesh(CYLINDER_SIDES).0);
        for core in [None].into_iter().chain(CORES.map(Some)) {
            let proxy = match &outline {
                Some(points) => Some(ToiProxy::from_points(points, 0.0)),
                None if obstacle_shrinks && core.is_some() => shrunk(part.shape(), core),
                None => ToiProxy::from_shape(part.shape()),
            };
            let Some((own, proxy)) = shrunk(shape, core).zip(proxy) else {
                return;
            };
            physics.work.add(SWEEP_WORK);
            let found = sweep_time_of_impact(&own, &own_sweep, &proxy, &sweep, first, SLOP);
            if found.status == SweepToiStatus::Separated {
                return;
            }
            if found.fraction > 0.0 {
                first = found.fraction;
                return;
            }
        }
    });
    (first < END).then_some(first)
}

/// A free body's box or capsule, scaled by `core`, or else without its skin.
fn shrunk(shape: &dyn Shape, core: Option<f32>) -> Option<ToiProxy<'static>> {
    let inner = |half: f32| half * core.unwrap_or((1.0 - SKIN / half).max(CORES[0]));
    if let Some(capsule) = shape.as_capsule() {
        return Some(ToiProxy::from_array(
            [capsule.segment.a, capsule.segment.b],
            inner(capsule.radius),
        ));
    }
    let half = shape.as_cuboid()?.half_extents.map(inner);
    Some(ToiProxy::from_array(
        Aabb::from_half_extents(Vector::ZERO, half).vertices(),
        0.0,
    ))
}
