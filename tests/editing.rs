//! Edits keep every byte that they are not about.

use modloom::tools::Edit;
use serde_json::json;

use crate::support::assert_has;

const MAP: &str = r#"{
	// Tabs, and odd spacing.
	"elements" : [
		{ "id": "a", "position": [1.50, /* up */ 2, 3e0] }, // First.
		{ "position": { "z": 6, "x": 4, "y": 5 }, "id": "b" },
	],
}
"#;

fn moved(id: &str, from: [f64; 3], to: [f64; 3]) -> Result<String, String> {
    Edit::Move {
        id: id.into(),
        from,
        to,
    }
    .apply(MAP)
}

#[test]
fn a_move_changes_only_the_digits_that_moved() {
    assert_eq!(
        moved("a", [1.5, 2.0, 3.0], [1.5, 7.25, 3.0]),
        Ok(MAP.replace("*/ 2,", "*/ 7.25,"))
    );
    assert_eq!(
        moved("b", [4.0, 5.0, 6.0], [-1.0, 5.0, 6.0]),
        Ok(MAP.replace(r#""x": 4"#, r#""x": -1"#))
    );
}

#[test]
fn an_edit_of_what_has_changed_meanwhile_is_refused() {
    assert_has(
        &moved("a", [1.5, 9.0, 3.0], [0.0; 3]).unwrap_err(),
        &["`a` has been moved in the file"],
    );
    assert_has(
        &moved("c", [0.0; 3], [1.0; 3]).unwrap_err(),
        &["`c` is no longer in the file"],
    );
    assert_has(
        &Edit::Remove("a".into()).apply("{ oops").unwrap_err(),
        &["not valid JSON"],
    );
}

#[test]
fn an_added_element_follows_the_layout_and_leaves_no_trace_once_removed() {
    for map in [MAP.to_string(), MAP.replace('\n', "\r\n")] {
        let added = Edit::Add(json!({ "id": "c", "position": [1.0, 2.5, 3.0] }))
            .apply(&map)
            .unwrap();
        assert_has(
            &added,
            &["\n\t\t{ \"id\": \"c\", \"position\": [1, 2.5, 3] },"],
        );
        assert_eq!(
            added.matches('\r').count(),
            if map == MAP {
                0
            } else {
                added.matches('\n').count()
            }
        );
        assert_eq!(Edit::Remove("c".into()).apply(&added), Ok(map));
    }
}
