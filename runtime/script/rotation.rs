//! What a room plays in turn, as scripts see it.

use crate::lua_table;

lua_table! {
    /// One match of a room's rotation.
    pub struct RotationEntry {
        /// The id of the map.
        map "map": String,
        /// The id of the gametype. There is none where the map's own is played.
        gametype "gametype": Option<String>,
        /// What tells the entry from the others, such as `foundry: duel`.
        title "title": String,
        /// Whether this is the match that is running.
        is_current "isCurrent": bool,
    }
}

/// What a script has chosen to play next.
#[derive(Clone, Debug)]
pub struct NextMatch {
    /// The id of the map.
    pub map: String,
    /// The title of one entry of that map, if the script has named one.
    pub title: Option<String>,
}
