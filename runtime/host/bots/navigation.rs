//! The navigation graph, which says where a body can go on foot, and the search for paths in it.
//!
//! The graph is built during the match by simulating single steps, a few in each tick. All bots
//! share it.

use std::collections::VecDeque;

use rapier3d::glamx::{IVec3, Vec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use modloom_content::Body;
use modloom_sim::Sim;

/// The size of a cell of the grid, in metres. Each cell holds at most one node.
const CELL_SIZE: f32 = 1.25;
const NODES_EXPLORED_PER_TICK: usize = 6;
/// Exploration stops when the graph has this many nodes.
const MAX_NODES: usize = 40_000;
/// An estimate of the memory that a node takes in the index of cells, in bytes.
const INDEX_BYTES_PER_NODE: usize = 32;
/// A step that ends further away than this, in metres, has used a jump pad or a teleport, or has
/// fallen.
const MAX_WALKED_STEP: f32 = 3.0 * CELL_SIZE;

/// The offsets to the neighbouring cells. The straight directions come before the diagonal ones.
const DIRECTIONS: [IVec3; 8] = [
    IVec3::new(1, 0, 0),
    IVec3::new(0, 0, 1),
    IVec3::new(-1, 0, 0),
    IVec3::new(0, 0, -1),
    IVec3::new(1, 0, 1),
    IVec3::new(-1, 0, 1),
    IVec3::new(-1, 0, -1),
    IVec3::new(1, 0, -1),
];
const STRAIGHT_DIRECTIONS: u8 = 4;

/// At most this many nodes around a point are tested for a line of sight to it.
const MAX_SIGHT_TESTS: usize = 4;
/// That line runs between these heights above the node and above the point, in metres.
const SIGHT_HEIGHT_AT_NODE: f32 = 0.6;
const SIGHT_HEIGHT_AT_POINT: f32 = 0.3;

/// An index into the nodes of a [`NavGraph`].
pub type NodeId = u32;

/// One step of a path.
#[derive(Clone, Copy, Debug)]
pub struct Waypoint {
    /// Where the step ends.
    pub position: Vec3,
    /// The point to walk toward. It differs from `position` if a jump pad, a teleport or a fall
    /// carries the body the rest of the way.
    pub walk_toward: Vec3,
    pub needs_jump: bool,
}

impl Waypoint {
    /// Creates a waypoint that is reached by walking straight to it.
    pub fn straight_to(position: Vec3) -> Self {
        Self {
            position,
            walk_toward: position,
            needs_jump: false,
        }
    }
}

/// A position where a body can stand.
#[derive(Clone)]
struct Node {
    feet: Vec3,
    edges: SmallVec<[Edge; DIRECTIONS.len()]>,
}

/// A step from one node to another. The step back may be impossible.
#[derive(Clone, Copy)]
struct Edge {
    to: NodeId,
    /// An index into [`DIRECTIONS`].
    direction: u8,
    needs_jump: bool,
}

/// The positions where a body can stand, and the steps between them.
#[derive(Clone, Default)]
pub struct NavGraph {
    nodes: Vec<Node>,
    node_by_cell: FxHashMap<IVec3, NodeId>,
    /// The nodes whose edges have not been looked for yet, oldest first.
    unexplored: VecDeque<NodeId>,
}

impl NavGraph {
    /// Estimates the memory that the graph takes, in bytes.
    pub fn bytes(&self) -> usize {
        self.nodes.len() * (size_of::<Node>() + INDEX_BYTES_PER_NODE)
    }

    pub fn is_explored(&self) -> bool {
        self.unexplored.is_empty()
    }

    fn is_full(&self) -> bool {
        self.nodes.len() >= MAX_NODES
    }

    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    /// Returns whether the cell at `feet` has no node, and the graph has room for one.
    pub fn needs_node_at(&self, feet: Vec3) -> bool {
        !self.is_full() && !self.node_by_cell.contains_key(&cell_of(feet))
    }

    /// Returns the node of the cell at `feet`. A new node is queued for exploration.
    pub fn find_or_add_node(&mut self, feet: Vec3) -> NodeId {
        *self.node_by_cell.entry(cell_of(feet)).or_insert_with(|| {
            let id = self.nodes.len() as NodeId;
            self.nodes.push(Node {
                feet,
                edges: SmallVec::new(),
            });
            self.unexplored.push_back(id);
            id
        })
    }

    /// Does one tick's share of the exploration.
    pub fn explore(&mut self, sim: &Sim, body: &Body) {
        for _ in 0..NODES_EXPLORED_PER_TICK {
            if self.is_full() {
                self.unexplored.clear();
                return;
            }
            let Some(id) = self.unexplored.pop_front() else {
                return;
            };
            self.add_edges(sim, body, id);
        }
    }

    /// Tries a step in each direction from a node, and adds an edge for each step that succeeds.
    fn add_edges(&mut self, sim: &Sim, body: &Body, from: NodeId) {
        let feet = self.node(from).feet;
        for direction in 0..DIRECTIONS.len() as u8 {
            if let Some(step) = try_step(sim, body, feet, direction) {
                let to = self.find_or_add_node(step.position);
                self.nodes[from as usize].edges.push(Edge {
                    to,
                    direction,
                    needs_jump: step.needs_jump,
                });
            }
        }
    }

    /// Returns the nodes in the cell of `point` and in the 26 cells around it, nearest first.
    fn nodes_around(&self, point: Vec3) -> Vec<NodeId> {
        let centre = cell_of(point);
        let mut found = Vec::new();
        for z in -1..=1 {
            for y in -1..=1 {
                for x in -1..=1 {
                    if let Some(&id) = self.node_by_cell.get(&(centre + IVec3::new(x, y, z))) {
                        found.push(id);
                    }
                }
            }
        }
        let distance = |id: &NodeId| self.node(*id).feet.distance(point);
        found.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        found
    }

    /// Searches the graph breadth first, from the node nearest to `from`. If no node is near,
    /// nothing is reachable.
    pub fn shortest_paths(&self, from: Vec3) -> ShortestPaths<'_> {
        let mut arrivals = vec![None; self.nodes.len()];
        let mut queue = VecDeque::new();
        if let Some(&start) = self.nodes_around(from).first() {
            arrivals[start as usize] = Some(Arrival {
                steps: 0,
                previous: start,
                edge_index: 0,
            });
            queue.push_back((start, 0));
        }
        while let Some((id, steps)) = queue.pop_front() {
            for (edge_index, edge) in self.node(id).edges.iter().enumerate() {
                if arrivals[edge.to as usize].is_none() {
                    arrivals[edge.to as usize] = Some(Arrival {
                        steps: steps + 1,
                        previous: id,
                        edge_index: edge_index as u8,
                    });
                    queue.push_back((edge.to, steps + 1));
                }
            }
        }
        ShortestPaths {
            graph: self,
            arrivals,
        }
    }
}

fn cell_of(feet: Vec3) -> IVec3 {
    (feet / CELL_SIZE).round().as_ivec3()
}

/// Returns the centre of the next cell in one of the [`DIRECTIONS`], at the height of `feet`.
fn neighbour_centre(feet: Vec3, direction: u8) -> Vec3 {
    let cell = cell_of(feet) + DIRECTIONS[usize::from(direction)];
    (cell.as_vec3() * CELL_SIZE).with_y(feet.y)
}

/// Simulates a step to a neighbouring cell, first as a walk and then as a jump. The step succeeds
/// if it ends in, above or below that cell, or if it carries the body far away.
fn try_step(sim: &Sim, body: &Body, feet: Vec3, direction: u8) -> Option<Waypoint> {
    let walk_toward = neighbour_centre(feet, direction);
    let succeeds = |end: Vec3| {
        cell_of(end.with_y(feet.y)) == cell_of(walk_toward) || end.distance(feet) > MAX_WALKED_STEP
    };

    // A jump helps only against an obstacle, so none is tried if the walk hurts or never lands.
    let walk_end = sim.rehearse(body, feet, walk_toward, false)?;
    if succeeds(walk_end) {
        return Some(Waypoint {
            position: walk_end,
            walk_toward,
            needs_jump: false,
        });
    }
    if direction >= STRAIGHT_DIRECTIONS {
        return None;
    }
    let jump_end = sim.rehearse(body, feet, walk_toward, true)?;
    succeeds(jump_end).then_some(Waypoint {
        position: jump_end,
        walk_toward,
        needs_jump: true,
    })
}

/// The paths with the fewest steps from one start node to all others.
pub struct ShortestPaths<'a> {
    graph: &'a NavGraph,
    /// There is one entry for each node. It is `None` if the node cannot be reached.
    arrivals: Vec<Option<Arrival>>,
}

/// How the shortest path arrives at a node.
#[derive(Clone, Copy)]
struct Arrival {
    /// The number of steps from the start. If it is 0, the other fields have no meaning.
    steps: u32,
    previous: NodeId,
    /// The edge of `previous` that leads here.
    edge_index: u8,
}

/// A reachable node from which a point can be approached.
pub struct Approach {
    pub node: NodeId,
    /// The length of the path to the node in metres, counting each step as one cell.
    pub path_length: f32,
}

impl ShortestPaths<'_> {
    /// Finds a reachable node that is next to `point` and in sight of it.
    pub fn approach(&self, sim: &Sim, point: Vec3) -> Option<Approach> {
        let mut sight_tests = 0;
        for node in self.graph.nodes_around(point) {
            let Some(arrival) = self.arrivals[node as usize] else {
                continue;
            };
            let from = self.graph.node(node).feet + Vec3::Y * SIGHT_HEIGHT_AT_NODE;
            let to = point + Vec3::Y * SIGHT_HEIGHT_AT_POINT;
            if sim.is_in_sight(from, to) {
                return Some(Approach {
                    node,
                    path_length: arrival.steps as f32 * CELL_SIZE,
                });
            }
            sight_tests += 1;
            if sight_tests == MAX_SIGHT_TESTS {
                break;
            }
        }
        None
    }

    /// Returns the reachable node that is nearest to `point`.
    pub fn nearest_node(&self, point: Vec3) -> Option<NodeId> {
        let distance = |id: &NodeId| self.graph.node(*id).feet.distance_squared(point);
        self.reachable_nodes()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    pub fn reachable_nodes(&self) -> impl Iterator<Item = NodeId> {
        let all_nodes = 0..self.arrivals.len() as NodeId;
        all_nodes.filter(|&id| self.arrivals[id as usize].is_some())
    }

    /// Returns the path to a node, with its last waypoint first.
    pub fn path_to(&self, mut node: NodeId) -> Vec<Waypoint> {
        let mut path = Vec::new();
        while let Some(arrival) = self.arrivals[node as usize]
            && arrival.steps > 0
        {
            let position = self.graph.node(node).feet;
            let previous = self.graph.node(arrival.previous);
            let edge = previous.edges[usize::from(arrival.edge_index)];
            let walk_toward = if position.distance(previous.feet) > MAX_WALKED_STEP {
                neighbour_centre(previous.feet, edge.direction)
            } else {
                position
            };
            path.push(Waypoint {
                position,
                walk_toward,
                needs_jump: edge.needs_jump,
            });
            node = arrival.previous;
        }
        path
    }
}
