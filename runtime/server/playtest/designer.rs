//! Handling a designer's requests. Only a client with the token can send them.

use std::path::Path;

use serde_json::{Value, json};

use super::editor::{self, Editor};
use super::room::Room;
use crate::files::{record_to_free_name, recording_name};
use crate::protocol::{Design, Inspection, UsageReport, Volume};
use modloom_host::content::{BakedElement, Edit, Origin, Problem, Vector, json};
use modloom_host::world::Effect;
use modloom_host::{Match, Notice};

/// The slowest that a match may run, as a factor of real time.
const MIN_SPEED: f64 = 0.05;
/// The fastest that a match may run, as a factor of real time.
const MAX_SPEED: f64 = 4.0;
/// How high above the ground a placed pickup floats, in metres.
const PICKUP_HEIGHT: f64 = 1.5;
/// The folder for the recordings that a designer starts.
const RECORDINGS_FOLDER: &str = "recordings";
/// A placed pickup that changes the vehicle gives this one, if it exists.
const PREFERRED_VEHICLE: &str = "sports";

impl<R: FnMut(Notice)> Room<R> {
    /// Carries out a request, and returns the value of the reply. That is null for most requests.
    pub(super) fn handle_design_request(&mut self, request: Design) -> Result<Value, String> {
        let game = self.session.game().ok_or("no match is running yet")?;
        match request {
            Design::Pause { paused } => self.session.paused = paused,
            Design::Step => {
                self.session.paused = true;
                self.step();
            }
            Design::Speed { factor } => self.session.speed = factor.clamp(MIN_SPEED, MAX_SPEED),
            Design::Restart => self.restart(),
            Design::Timeline => return Ok(json::to_value(self.timeline())),
            Design::Rewind { tick } | Design::Seek { tick } => {
                self.rewind(tick).map_err(|faults| faults.summary())?;
            }
            Design::Resume { rerun } => self.resume(rerun),
            Design::Loop { on: true, until } => self.start_loop(until)?,
            Design::Loop { on: false, .. } => self.stop_loop(),
            Design::Record { on: false } => {
                game.stop_recording().map_err(|fault| fault.summary())?;
            }
            Design::Record { on: true } => {
                let wanted = recording_name(Path::new(RECORDINGS_FOLDER), game);
                let path = record_to_free_name(game, &wanted).map_err(|fault| fault.summary())?;
                (self.report)(Notice::Recording(path));
            }
            Design::Usage => return Ok(json::to_value(usage_report(game))),
            Design::State { r#mod } => return Ok(game.state(&r#mod)?.to_readable()),
            Design::Evaluate { r#mod, code } => {
                let results = game.evaluate(&r#mod, &code)?;
                return Ok(results.iter().map(|result| result.to_readable()).collect());
            }
            Design::Volumes => return Ok(json::to_value(volumes(game))),
            Design::Inspect { element_id } => {
                let element = find_element(game, &element_id)?;
                return Ok(json::to_value(inspect(game, element)));
            }
            Design::Move {
                element_id,
                from,
                to,
            } => move_element(&mut self.editor, game, element_id, from, to)?,
            Design::Delete { element_id } => {
                let origin = &find_element(game, &element_id)?.origin;
                self.editor.apply(game, origin, &Edit::Remove(element_id))?;
            }
            Design::Place {
                pickup_type,
                position,
            } => {
                let pickup = new_pickup(&self.editor, game, &pickup_type, position)?;
                let id = pickup["id"].clone();
                let origin = &game.program().map.origin;
                self.editor.apply(game, origin, &Edit::Add(pickup))?;
                return Ok(id);
            }
            Design::Undo => {
                let description = self.editor.undo()?;
                return Ok(description.into());
            }
            Design::CopyToMods => {
                let (library, folder) = editor::copy_to_mods(game, &self.playtest.library)?;
                self.playtest.library = library;
                self.start_reloader();
                return Ok(folder.display().to_string().into());
            }
        }
        Ok(Value::Null)
    }
}

fn find_element<'a>(game: &'a Match, id: &str) -> Result<&'a BakedElement, String> {
    game.element(id)
        .ok_or_else(|| format!("there is no element `{id}`"))
}

fn move_element(
    editor: &mut Editor,
    game: &Match,
    id: String,
    from: [f64; 3],
    to: [f64; 3],
) -> Result<(), String> {
    Vector::new(to[0], to[1], to[2]).in_world()?;
    let origin = &find_element(game, &id)?.origin;
    let to = to.map(round_to_centimetre);
    editor.apply(game, origin, &Edit::Move { id, from, to })
}

/// Rounds a length in metres to two decimal places.
fn round_to_centimetre(metres: f64) -> f64 {
    // Adding zero turns -0 into 0.
    (metres * 100.0).round() / 100.0 + 0.0
}

fn usage_report(game: &Match) -> UsageReport {
    let budget = game.setup().budget;
    UsageReport {
        tick: game.world().tick(),
        fuel_per_tick: budget.fuel_per_tick,
        memory_limit: budget.memory,
        mods: game.usage(),
    }
}

fn inspect(game: &Match, element: &BakedElement) -> Inspection {
    Inspection {
        place: element.origin.report(Problem::new("")).place(),
        read_only: editor::editable_file(game, &element.origin).err(),
        in_script: matches!(element.origin, Origin::Script(..)),
        authored: element.authored.to_json(),
        baked: element.authoritative_json(),
        render: element.render_json(),
    }
}

/// Lists the volume of every trigger that belongs to no solid.
fn volumes(game: &Match) -> Vec<Volume> {
    let mut volumes = Vec::new();
    for (index, element) in game.elements() {
        let descriptor = &element.descriptor;
        if descriptor.solid.is_none()
            && let Some((centre, scale, shape)) = game.world().authored_trigger(index)
        {
            volumes.push(Volume {
                index: index.number(),
                id: descriptor.id.clone(),
                kind: descriptor.kind.clone(),
                shape,
                position: centre.into(),
                rotation: descriptor.rotation,
                scale: scale.into(),
            });
        }
    }
    volumes
}

/// Makes the JSON of a pickup that floats above a point on the ground.
fn new_pickup(
    editor: &Editor,
    game: &Match,
    pickup_type: &str,
    ground: [f64; 3],
) -> Result<Value, String> {
    let definitions = &game.program().content.definitions;
    let (_, definition) = definitions.race_pickup_type(pickup_type)?;
    let [x, ground_y, z] = ground;
    let y = ground_y + PICKUP_HEIGHT;
    Vector::new(x, y, z).in_world()?;
    let position = [x, y, z].map(round_to_centimetre);
    let mut pickup = json!({
        "id": unused_pickup_id(editor, game, pickup_type),
        "kind": "race_pickup",
        "pickupType": pickup_type,
        "position": position,
    });
    let needs_vehicle = definition
        .effects
        .contains(&Effect::VehicleChange { vehicle_id: None });
    if needs_vehicle {
        let vehicles = &definitions.vehicles;
        let vehicle = vehicles
            .get_key_value(PREFERRED_VEHICLE)
            .or(vehicles.first_key_value());
        pickup["effect"] = json!({ "vehicleId": vehicle.map(|(id, _)| id) });
    }
    Ok(pickup)
}

/// Returns the first id among `TYPE_1`, `TYPE_2` and so on that no element has.
fn unused_pickup_id(editor: &Editor, game: &Match, pickup_type: &str) -> String {
    let mut number = 1;
    loop {
        let id = format!("{pickup_type}_{number}");
        if game.element(&id).is_none() && !editor.has_placed(&id) {
            return id;
        }
        number += 1;
    }
}
