//! What the interrupt pass needs to know about each of Luau's instructions.

// These opcodes are from Luau's `Bytecode.h`. A range of them below includes the opcodes that lie
// between its ends there.
const LOADB: u8 = 3;
const GETGLOBAL: u8 = 7;
const SETGLOBAL: u8 = 8;
const GETIMPORT: u8 = 12;
const GETTABLE: u8 = 13;
const SETTABLE: u8 = 14;
const GETTABLEKS: u8 = 15;
const SETTABLEKS: u8 = 16;
const GETTABLEN: u8 = 17;
const SETTABLEN: u8 = 18;
const NAMECALL: u8 = 20;
pub const CALL: u8 = 21;
const RETURN: u8 = 22;
const JUMP: u8 = 23;
pub const JUMPBACK: u8 = 24;
const JUMPIF: u8 = 25;
const JUMPIFNOT: u8 = 26;
const JUMPIFEQ: u8 = 27;
const JUMPIFNOTLT: u8 = 32;
const ADD: u8 = 33;
const POW: u8 = 38;
const ADDK: u8 = 39;
const POWK: u8 = 44;
pub const CONCAT: u8 = 49;
const MINUS: u8 = 51;
const LENGTH: u8 = 52;
const NEWTABLE: u8 = 53;
const SETLIST: u8 = 55;
const FORNPREP: u8 = 56;
const FORNLOOP: u8 = 57;
const FORGLOOP: u8 = 58;
const FORGPREP_INEXT: u8 = 59;
const FASTCALL3: u8 = 60;
const FORGPREP_NEXT: u8 = 61;
pub const GETVARARGS: u8 = 63;
const LOADKX: u8 = 66;
const JUMPX: u8 = 67;
pub const FASTCALL: u8 = 68;
const SUBRK: u8 = 71;
const DIVRK: u8 = 72;
const FASTCALL1: u8 = 73;
const FASTCALL2: u8 = 74;
const FASTCALL2K: u8 = 75;
const FORGPREP: u8 = 76;
const JUMPXEQKNIL: u8 = 77;
const JUMPXEQKS: u8 = 80;
const IDIV: u8 = 81;
const IDIVK: u8 = 82;
pub const CALLFB: u8 = 87;
pub const FASTPCALL: u8 = 89;

/// The first word of an instruction. Its lowest byte is the opcode, and the rest holds operands.
#[derive(Clone, Copy)]
pub struct Instruction {
    word: u32,
}

impl Instruction {
    pub fn new(word: u32) -> Self {
        Self { word }
    }

    pub fn opcode(self) -> u8 {
        self.word as u8
    }

    /// Returns the number of words that the instruction takes.
    pub fn length(self) -> usize {
        match self.opcode() {
            GETGLOBAL | SETGLOBAL | GETIMPORT | GETTABLEKS | SETTABLEKS | NAMECALL => 2,
            // These jumps compare two values, or a value and a constant.
            JUMPIFEQ..=JUMPIFNOTLT | JUMPXEQKNIL..=JUMPXEQKS => 2,
            NEWTABLE | SETLIST | FORGLOOP | LOADKX => 2,
            FASTCALL2 | FASTCALL2K | FASTCALL3 | CALLFB => 2,
            ..=IDIVK | FASTPCALL => 1,
            unknown => unreachable!("the compiler writes no instruction {unknown}"),
        }
    }

    /// Returns how many times the instruction may read a long string, or do work of that size.
    pub fn cost(self) -> u32 {
        match self.opcode() {
            GETGLOBAL | SETGLOBAL | GETIMPORT => 1,
            GETTABLE | SETTABLE | GETTABLEKS | SETTABLEKS | GETTABLEN | SETTABLEN => 1,
            // A comparison, a negation or a length may also run a metamethod that is a built-in.
            JUMPIFEQ..=JUMPIFNOTLT | MINUS | LENGTH => 1,
            // Arithmetic may read a string as a number for each operand that is not a constant.
            ADD..=POW | IDIV => 2,
            ADDK..=POWK | SUBRK | DIVRK | IDIVK => 1,
            CONCAT | GETVARARGS => 2,
            FORNPREP => 3,
            _ if self.is_fast_call() => 1,
            _ => 0,
        }
    }

    pub fn is_fast_call(self) -> bool {
        matches!(
            self.opcode(),
            FASTCALL | FASTCALL1 | FASTCALL2 | FASTCALL2K | FASTCALL3 | FASTPCALL
        )
    }

    pub fn interrupts(self) -> bool {
        matches!(
            self.opcode(),
            CALL | CALLFB | RETURN | JUMPBACK | JUMPX | FORNLOOP | FORGLOOP
        )
    }

    pub fn always_jumps(self) -> bool {
        matches!(
            self.opcode(),
            JUMP | FORGPREP | FORGPREP_INEXT | FORGPREP_NEXT
        )
    }

    /// Returns operand C, which says how many words a fast call or a `LOADB` skips.
    pub fn skipped_words(self) -> usize {
        (self.word >> 24) as usize
    }

    /// Returns the index of the word that the instruction may jump to, if it stands at `index`.
    pub fn jump_target(self, index: usize) -> Option<usize> {
        // The offset is in the upper 16 bits, or in the upper 24 bits of a `JUMPX`.
        let short_offset = self.word as i32 >> 16;
        let offset = match self.opcode() {
            JUMP | JUMPBACK | JUMPIF | JUMPIFNOT => short_offset,
            JUMPIFEQ..=JUMPIFNOTLT | JUMPXEQKNIL..=JUMPXEQKS => short_offset,
            FORNPREP | FORNLOOP => short_offset,
            FORGPREP | FORGPREP_INEXT | FORGPREP_NEXT | FORGLOOP => short_offset,
            JUMPX => self.word as i32 >> 8,
            LOADB => self.skipped_words() as i32,
            _ => return None,
        };
        (index + 1).checked_add_signed(offset as isize)
    }

    /// Returns the word with another jump offset, or `None` if the offset does not fit.
    pub fn with_jump_offset(self, offset: i64) -> Option<u32> {
        match self.opcode() {
            JUMPX => {
                let fits = offset.abs() < (1 << 23);
                fits.then_some((self.word & 0xff) | ((offset as u32) << 8))
            }
            // A `LOADB` skips only another `LOADB`, before which nothing is ever added.
            LOADB => Some(self.word),
            _ => {
                let offset = i16::try_from(offset).ok()?;
                Some((self.word & 0xffff) | ((offset as u32) << 16))
            }
        }
    }

    /// Returns the word with another opcode and the same operands.
    pub fn with_opcode(self, opcode: u8) -> u32 {
        (self.word & !0xff) | u32::from(opcode)
    }
}
