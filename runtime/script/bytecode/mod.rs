//! Adds interrupts to compiled Lua, so that no stretch of code can run for long without one.
//!
//! Luau interrupts a script only at calls, returns and loop turns. Between those, one instruction
//! can take milliseconds: it may compare two long strings, read one as a number, or follow a long
//! chain in a hash table. A jump back by zero does nothing but interrupt, and one goes in before
//! too many such instructions in a row.

mod format;

use smallvec::{SmallVec, smallvec};

use self::format::Function;

/// How many times the longest string may be read between two interrupts. One reading takes up to 6
/// ms.
const MOST_READINGS: u32 = 12;

// The numbers of Luau's instructions, from its `Bytecode.h`.
const LOADB: u8 = 3;
const CALL: u8 = 21;
const RETURN: u8 = 22;
const JUMP: u8 = 23;
const JUMPBACK: u8 = 24;
const CONCAT: u8 = 49;
const FORNPREP: u8 = 56;
const FORNLOOP: u8 = 57;
const FORGLOOP: u8 = 58;
const FORGPREP_INEXT: u8 = 59;
const FORGPREP_NEXT: u8 = 61;
const GETVARARGS: u8 = 63;
const JUMPX: u8 = 67;
const FASTCALL: u8 = 68;
const FORGPREP: u8 = 76;
const IDIVK: u8 = 82;
const CALLFB: u8 = 87;
const FASTPCALL: u8 = 89;

/// The first word of an instruction.
#[derive(Clone, Copy)]
struct Instruction(u32);

impl Instruction {
    fn opcode(self) -> u8 {
        self.0 as u8
    }

    /// How many words it has.
    fn length(self) -> usize {
        match self.opcode() {
            // Globals, imports, fields by name, and method calls.
            7 | 8 | 12 | 15 | 16 | 20 => 2,
            // Comparisons.
            27..=32 | 77..=80 => 2,
            // New tables and lists, `for ... in`, wide constants, and fast calls with several
            // arguments.
            53 | 55 | FORGLOOP | 66 | 60 | 74 | 75 => 2,
            CALLFB => 2,
            ..=IDIVK | FASTPCALL => 1,
            unknown => unreachable!("the compiler writes no instruction {unknown}"),
        }
    }

    /// How many times it may read a long string, or do work of that size.
    fn readings(self) -> u32 {
        match self.opcode() {
            // Globals, imports and tables.
            7 | 8 | 12..=18 => 1,
            // Comparisons, negation and length. Each of them may also run a metamethod that is a
            // built-in.
            27..=32 | 51 | 52 => 1,
            // Arithmetic on two values, and on a value and a constant.
            33..=38 | 81 => 2,
            39..=44 | 71 | 72 | IDIVK => 1,
            CONCAT | GETVARARGS => 2,
            FORNPREP => 3,
            _ => self.is_fast_call().into(),
        }
    }

    fn is_fast_call(self) -> bool {
        matches!(self.opcode(), FASTCALL | FASTPCALL | 60 | 73..=75)
    }

    fn interrupts(self) -> bool {
        matches!(
            self.opcode(),
            CALL | CALLFB | RETURN | JUMPBACK | JUMPX | FORNLOOP | FORGLOOP
        )
    }

    fn always_jumps(self) -> bool {
        matches!(
            self.opcode(),
            JUMP | FORGPREP | FORGPREP_INEXT | FORGPREP_NEXT
        )
    }

    /// Its operand C, which says how many words a fast call or a `LOADB` skips.
    fn skip(self) -> usize {
        (self.0 >> 24) as usize
    }

    /// Where it may jump to from the word `at`.
    fn target(self, at: usize) -> Option<usize> {
        let offset = match self.opcode() {
            JUMP..=32 | FORNPREP..=FORGPREP_INEXT | FORGPREP_NEXT | FORGPREP..=80 => {
                self.0 as i32 >> 16
            }
            JUMPX => self.0 as i32 >> 8,
            LOADB => self.skip() as i32,
            _ => return None,
        };
        (at + 1).checked_add_signed(offset as isize)
    }

    /// The same instruction with another jump, if its operand has room for that.
    fn with_offset(self, offset: i64) -> Option<u32> {
        match self.opcode() {
            JUMPX => (offset.abs() < 1 << 23).then_some(self.0 & 0xff | (offset as u32) << 8),
            // It skips only another `LOADB`, before which nothing is added.
            LOADB => Some(self.0),
            _ => i16::try_from(offset)
                .ok()
                .map(|offset| self.0 & 0xffff | (offset as u32) << 16),
        }
    }
}

/// A loop or a branch has become too long for its jump. This is its line.
pub struct TooLong(pub usize);

/// The same bytecode with more interrupts.
pub fn add_interrupts(bytecode: &[u8]) -> Result<Vec<u8>, TooLong> {
    format::rewrite(bytecode, |function| {
        insert(function, &find_places(&function.code))
    })
}

/// Says for each word whether an interrupt must come before it.
fn find_places(code: &[u32]) -> Vec<bool> {
    let mut places = vec![false; code.len()];
    // For each word, the most readings since an interrupt with which a forward jump arrives there.
    let mut arriving = vec![0; code.len() + 1];
    // A metamethod begins without an interrupt, after its caller may have used up all the readings.
    let mut readings = MOST_READINGS;
    let mut previous = Instruction(0);
    let mut at = 0;
    while let Some(instruction) = code.get(at).copied().map(Instruction) {
        readings = readings.max(arriving[at]);
        // Nothing may come between a list of values of any length and the call that takes it.
        let may_take_list = matches!(instruction.opcode(), FASTCALL | FASTPCALL);
        let follows_list = may_take_list && matches!(previous.opcode(), CALL | GETVARARGS);
        if instruction.readings() > 0
            && readings + instruction.readings() > MOST_READINGS
            && !follows_list
        {
            places[at] = true;
            readings = 0;
        }
        readings += instruction.readings();
        if instruction.opcode() == CONCAT {
            // The result may be past the limit on strings, and must not be read before that is
            // noticed.
            readings = MOST_READINGS;
        }
        if instruction.interrupts() {
            readings = 0;
        }
        if let Some(target) = instruction.target(at).filter(|&target| target > at) {
            arriving[target] = arriving[target].max(readings);
        }
        if instruction.always_jumps() {
            readings = 0;
        }
        // A fast call skips the ordinary call behind it, and with that the interrupt. The two must
        // stay together.
        if instruction.is_fast_call() {
            previous = Instruction(CALL.into());
            at += instruction.skip() + 2;
        } else {
            previous = instruction;
            at += instruction.length();
        }
    }
    places
}

/// Gives the words that take the place of an instruction. Two kinds of call become plain ones: one
/// notes its target, which serves only to inline, and the other goes straight to Luau's `pcall`,
/// past the wrapper of the prelude.
fn plain_words(words: &[u32]) -> SmallVec<[u32; 2]> {
    match Instruction(words[0]).opcode() {
        CALLFB => smallvec![words[0] & !0xff | u32::from(CALL)],
        FASTPCALL => SmallVec::new(),
        _ => words.into(),
    }
}

/// Puts an interrupt at each of the places, makes calls plain, and moves the jumps to match.
fn insert(function: &Function, places: &[bool]) -> Result<Function, TooLong> {
    let mut new = Function::default();
    // The new place of each old instruction.
    let mut moved = vec![0; places.len()];
    let mut at = 0;
    while let Some(instruction) = function.code.get(at).copied().map(Instruction) {
        if places[at] {
            new.push(JUMPBACK.into(), function.lines[at]);
        }
        moved[at] = new.code.len();
        for word in plain_words(&function.code[at..at + instruction.length()]) {
            new.push(word, function.lines[at]);
        }
        at += instruction.length();
    }
    let mut at = 0;
    while let Some(instruction) = function.code.get(at).copied().map(Instruction) {
        if let Some(target) = instruction.target(at) {
            // A jump back interrupts by itself, and so lands behind a new interrupt.
            let landing = moved[target] - usize::from(places[target] && target > at);
            let jump = instruction.with_offset(landing as i64 - moved[at] as i64 - 1);
            new.code[moved[at]] = jump.ok_or(TooLong(function.lines[at] as usize))?;
        }
        at += instruction.length();
    }
    Ok(new)
}
