//! What a room plays in turn, as scripts see it.

/// One match of a room's rotation.
#[derive(Clone, Debug)]
pub struct RotationEntry {
    pub map: String,
    /// There is none where the map's own is played.
    pub gametype: Option<String>,
    /// What tells it from the other entries, for players and for `Game.setNextMatch`.
    pub title: String,
    /// Whether it is the match that is running.
    pub is_current: bool,
}

/// What a script has chosen to play next.
#[derive(Clone, Debug)]
pub struct NextMatch {
    pub map: String,
    /// The title of one entry of that map, if the script has named one.
    pub title: Option<String>,
}
