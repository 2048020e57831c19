//! A BSP file's shaders, which say what a brush is made of and how a face is drawn.

// These are bits of a shader's contents.
pub(super) const SOLID: u32 = 0x1;
pub(super) const LAVA: u32 = 0x8;
pub(super) const SLIME: u32 = 0x10;
pub(super) const WATER: u32 = 0x20;
pub(super) const PLAYER_CLIP: u32 = 0x1_0000;
pub(super) const TRANSLUCENT: u32 = 0x2000_0000;

// These are bits of a shader's surface flags.
const SKY: u32 = 0x4;
const NO_DRAW: u32 = 0x80;

/// A shader is what Quake calls a material.
#[derive(Clone, Copy)]
pub(super) struct Shader<'a> {
    pub(super) name: &'a [u8],
    pub(super) surface_flags: u32,
    pub(super) contents: u32,
}

impl Shader<'_> {
    /// Whether the shader's contents have any of these bits.
    pub(super) fn has_any(&self, contents: u32) -> bool {
        self.contents & contents != 0
    }

    pub(super) fn is_liquid(&self) -> bool {
        self.has_any(LAVA | SLIME | WATER)
    }

    /// Whether we draw the faces that have this shader.
    pub(super) fn is_drawn(&self) -> bool {
        if self.surface_flags & (SKY | NO_DRAW) != 0 {
            return false;
        }
        // Flames, beams and decals get their shape from their textures, which a BSP file does not
        // hold.
        let is_effect = self.has_any(TRANSLUCENT) && !self.has_any(SOLID) && !self.is_liquid();
        !is_effect
    }

    /// Whether what lies behind a face with this shader shows through it.
    pub(super) fn is_translucent(&self) -> bool {
        self.has_any(TRANSLUCENT | WATER | SLIME) && !self.has_any(LAVA)
    }
}
