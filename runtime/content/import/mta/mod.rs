//! Making a mod of a Multi Theft Auto race resource.

mod elements;
mod levels;
mod output;
mod resource;
mod road;
mod route;
mod xml;

use self::elements::ConvertedMap;
use self::resource::Resource;
use crate::{Diagnostic, Diagnostics, Files, Severity, limits};

/// Converts a resource into the files of a mod called `name`.
///
/// `only` picks one `.map` file in place of those that `meta.xml` names. Whatever is skipped or
/// replaced on the way is reported to `diagnostics`.
pub fn import(
    resource: &Files,
    only: Option<&str>,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Result<Files, Diagnostic> {
    let resource = Resource::read(resource, only, diagnostics)?;
    let map = elements::convert(&resource.maps, name, diagnostics);
    // The generated road is one more element.
    let element_count = map.gameplay.len() + map.placeholders.len() + 1;
    if element_count > limits::ELEMENTS {
        let message = format!(
            "the map has more than the limit of {} elements",
            limits::ELEMENTS
        );
        return Err(resource.maps[0].root.error(message));
    }
    let files = output::write_mod(name, &resource, &map)?;
    note_what_is_missing(name, &resource, &map, diagnostics);
    Ok(files)
}

/// Tells the author which parts of the resource could not be brought over.
fn note_what_is_missing(
    name: &str,
    resource: &Resource,
    map: &ConvertedMap,
    diagnostics: &mut Diagnostics,
) {
    let note = |message: String| Diagnostic::error(message).with_severity(Severity::Note);
    diagnostics.push(note(format!(
        "MTA maps hold no geometry: a {} was generated in maps/{name}/road.json, \
         and {} objects became placeholders without collision",
        map.ground.noun(),
        map.placeholders.len()
    )));
    if !resource.scripts.is_empty() {
        diagnostics.push(note(format!(
            "these scripts were not converted: {}",
            resource.scripts.join(", ")
        )));
    }
}
