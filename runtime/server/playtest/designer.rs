//! The designer's powers. Only a client with the token gets here.

use serde_json::{Value, json};

use super::room::Room;
use crate::files::{record_beside, recording_name};
use crate::protocol::{Design, Inspection, UsageReport, Volume};
use modloom_host::content::{BakedElement, Edit, Origin, Problem, Vector, json};
use modloom_host::world::Effect;
use modloom_host::{Match, Notice};

/// The slowest and the fastest that a match may run.
const SPEEDS: std::ops::RangeInclusive<f64> = 0.05..=4.0;
/// How high above the ground a placed pickup floats, in metres.
const PICKUP_HEIGHT: f64 = 1.5;

impl<R: FnMut(Notice)> Room<R> {
    pub(super) fn design(&mut self, request: Design) -> Result<Value, String> {
        let game = self.session.game().ok_or("no match is running yet")?;
        match request {
            Design::Pause { paused } => self.session.paused = paused,
            Design::Step => {
                self.session.paused = true;
                self.step();
            }
            Design::Speed { factor } => {
                self.session.speed = factor.clamp(*SPEEDS.start(), *SPEEDS.end())
            }
            Design::Restart => self.restart(),
            Design::Timeline => return Ok(json::to_value(self.timeline())),
            Design::Rewind { tick } | Design::Seek { tick } => {
                self.rewind(tick).map_err(|faults| faults.summary())?
            }
            Design::Resume { rerun } => self.resume(rerun),
            Design::Loop { on: true, until } => self.start_loop(until)?,
            Design::Loop { on: false, .. } => self.stop_loop(),
            Design::Record { on: false } => {
                game.stop_recording().map_err(|fault| fault.summary())?
            }
            Design::Record { on: true } => {
                let path = record_beside(game, &recording_name("recordings".as_ref(), game))
                    .map_err(|fault| fault.summary())?;
                (self.report)(Notice::Recording(path));
            }
            Design::Usage => {
                let budget = game.setup().budget;
                let (tick, mods) = (game.world().tick(), game.usage());
                return Ok(json::to_value(UsageReport {
                    tick,
                    fuel_per_tick: budget.fuel_per_tick,
                    memory_limit: budget.memory,
                    mods,
                }));
            }
            Design::State { r#mod } => return Ok(game.state(&r#mod)?.to_readable()),
            Design::Evaluate { r#mod, code } => {
                return Ok(game
                    .evaluate(&r#mod, &code)?
                    .iter()
                    .map(|it| it.to_readable())
                    .collect());
            }
            Design::Volumes => return Ok(json::to_value(volumes(game))),
            Design::Inspect { element_id } => {
                return Ok(json::to_value(inspect(game, element(game, &element_id)?)));
            }
            Design::Move {
                element_id,
                from,
                to,
            } => {
                Vector::new(to[0], to[1], to[2]).in_world()?;
                let origin = &element(game, &element_id)?.origin;
                self.editor.apply(
                    game,
                    origin,
                    &Edit::Move {
                        id: element_id.clone(),
                        from,
                        to: to.map(to_centimetres),
                    },
                )?;
            }
            Design::Delete { element_id } => {
                self.editor.apply(
                    game,
                    &element(game, &element_id)?.origin,
                    &Edit::Remove(element_id.clone()),
                )?;
            }
            Design::Place {
                pickup_type,
                position,
            } => {
                let pickup = new_pickup(game, &pickup_type, position, |id| {
                    self.editor.has_placed(id)
                })?;
                self.editor
                    .apply(game, &game.program().map.origin, &Edit::Add(pickup.clone()))?;
                return Ok(pickup["id"].clone());
            }
            Design::Undo => return self.editor.undo().map(Value::String),
            Design::CopyToMods => {
                let (library, folder) = super::editor::copy_to_mods(game, &self.playtest.library)?;
                self.playtest.library = library;
                self.watch();
                return Ok(folder.display().to_string().into());
            }
        }
        Ok(Value::Null)
    }
}

fn element<'a>(game: &'a Match, id: &str) -> Result<&'a BakedElement, String> {
    game.element(id)
        .ok_or_else(|| format!("there is no element `{id}`"))
}

fn to_centimetres(metres: f64) -> f64 {
    // Adding zero turns -0 into 0.
    (metres * 100.0).round() / 100.0 + 0.0
}

fn inspect(game: &Match, element: &BakedElement) -> Inspection {
    Inspection {
        place: element.origin.report(Problem::new("")).place(),
        read_only: super::editor::file_of(game, &element.origin).err(),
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

fn new_pickup(
    game: &Match,
    pickup_type: &str,
    [x, y, z]: [f64; 3],
    is_taken: impl Fn(&str) -> bool,
) -> Result<Value, String> {
    let definitions = &game.program().content.definitions;
    let (_, definition) = definitions.race_pickup_type(pickup_type)?;
    Vector::new(x, y + PICKUP_HEIGHT, z).in_world()?;
    let id = (1..)
        .map(|number| format!("{pickup_type}_{number}"))
        .find(|id| game.element(id).is_none() && !is_taken(id));
    let position = [x, y + PICKUP_HEIGHT, z].map(to_centimetres);
    let mut pickup =
        json!({ "id": id, "kind": "race_pickup", "pickupType": pickup_type, "position": position });
    if definition
        .effects
        .contains(&Effect::VehicleChange { vehicle_id: None })
    {
        let vehicle = definitions
            .vehicles
            .get_key_value("sports")
            .or(definitions.vehicles.first_key_value());
        pickup["effect"] = json!({ "vehicleId": vehicle.map(|(id, _)| id) });
    }
    Ok(pickup)
}
