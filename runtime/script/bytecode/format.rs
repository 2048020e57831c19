//! Reads and writes the layout of Luau's bytecode, as far as is needed to replace each function's
//! instructions.
//!
//! The input is always the output of our own compiler, so a layout that is not the expected one is
//! a panic.

/// The version of the bytecode that the Luau in `Cargo.toml` writes.
const VERSION: u8 = 14;
/// Each function begins with a header of this size, which is copied unchanged.
const FUNCTION_HEADER_BYTES: usize = 5;

// These kinds of constants are from Luau's `Bytecode.h`.
const CONSTANT_NIL: u8 = 0;
const CONSTANT_BOOLEAN: u8 = 1;
const CONSTANT_NUMBER: u8 = 2;
const CONSTANT_STRING: u8 = 3;
const CONSTANT_IMPORT: u8 = 4;
const CONSTANT_TABLE: u8 = 5;
const CONSTANT_CLOSURE: u8 = 6;
const CONSTANT_VECTOR: u8 = 7;
const CONSTANT_TABLE_WITH_VALUES: u8 = 8;
const CONSTANT_VECTOR_OF_DOUBLES: u8 = 11;

/// The words of one function, and the line of each.
#[derive(Default)]
pub struct Function {
    pub code: Vec<u32>,
    pub lines: Vec<u32>,
}

impl Function {
    pub fn push(&mut self, word: u32, line: u32) {
        self.code.push(word);
        self.lines.push(line);
    }
}

/// Returns the bytecode with each function's instructions replaced by the result of `change`.
pub fn rewrite<E>(
    bytecode: &[u8],
    change: impl Fn(&Function) -> Result<Function, E>,
) -> Result<Vec<u8>, E> {
    let mut input = Reader { rest: bytecode };
    assert_eq!(
        input.byte(),
        VERSION,
        "the version of Luau's bytecode has changed"
    );
    let _types_version = input.byte();
    let string_count = input.number();
    for _ in 0..string_count {
        let length = input.number();
        input.skip(length);
    }
    // The list of userdata types ends with a zero.
    while input.byte() != 0 {
        let _type_name = input.number();
    }
    let function_count = input.number();
    let mut output = input.read_since(bytecode).to_vec();
    for _ in 0..function_count {
        let length = input.number();
        let function = rewrite_function(input.take(length), &change)?;
        write_number(&mut output, function.len());
        output.extend(function);
    }
    output.extend(input.rest);
    Ok(output)
}

fn rewrite_function<E>(
    bytes: &[u8],
    change: impl Fn(&Function) -> Result<Function, E>,
) -> Result<Vec<u8>, E> {
    let mut input = Reader { rest: bytes };
    let header = input.take(FUNCTION_HEADER_BYTES);
    let type_hints_length = input.number();
    input.skip(type_hints_length);
    let word_count = input.number();
    let code: Vec<u32> = (0..word_count).map(|_| input.word()).collect();
    let constants_and_names = input.constants_and_names();
    let lines = input.lines(word_count);
    let new = change(&Function { code, lines })?;

    let mut output = header.to_vec();
    // Type hints refer to the old positions of instructions, so they are left out.
    write_number(&mut output, 0);
    write_number(&mut output, new.code.len());
    output.extend(new.code.iter().flat_map(|word| word.to_le_bytes()));
    output.extend(constants_and_names);
    write_lines(&mut output, &new.lines);
    assert_eq!(
        input.byte(),
        0,
        "the names of locals name places of instructions, and would have to move with them"
    );
    // The slots in which calls record their targets refer to such positions too. They are left out,
    // like those calls.
    let slot_count = input.number();
    for _ in 0..slot_count {
        let _kind = input.byte();
        let _position = input.number();
    }
    // These two zeros say that there are no names of locals, and no slots.
    output.extend([0, 0]);
    output.extend(input.rest);
    Ok(output)
}

/// Reads bytecode from front to back.
struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn skip(&mut self, length: usize) {
        self.rest = &self.rest[length..];
    }

    /// Returns the bytes that have been read since `self.rest` was `earlier_rest`.
    fn read_since(&self, earlier_rest: &'a [u8]) -> &'a [u8] {
        &earlier_rest[..earlier_rest.len() - self.rest.len()]
    }

    fn byte(&mut self) -> u8 {
        self.take(1)[0]
    }

    fn word(&mut self) -> u32 {
        u32::from_le_bytes([self.byte(), self.byte(), self.byte(), self.byte()])
    }

    /// Luau writes a number with seven bits to a byte, as postcard does.
    fn number(&mut self) -> usize {
        let (number, rest) =
            postcard::take_from_bytes(self.rest).expect("the compiler has written a number here");
        self.rest = rest;
        number
    }

    /// Takes a function's constants, its list of inner functions, its first line and its name.
    fn constants_and_names(&mut self) -> &'a [u8] {
        let start = self.rest;
        let constant_count = self.number();
        for _ in 0..constant_count {
            self.skip_constant();
        }
        let inner_function_count = self.number();
        for _ in 0..inner_function_count {
            let _inner_function = self.number();
        }
        let _first_line = self.number();
        let _name = self.number();
        self.read_since(start)
    }

    fn skip_constant(&mut self) {
        match self.byte() {
            CONSTANT_NIL => {}
            CONSTANT_BOOLEAN => self.skip(1),
            CONSTANT_NUMBER => self.skip(size_of::<f64>()),
            CONSTANT_IMPORT => self.skip(size_of::<u32>()),
            CONSTANT_VECTOR => self.skip(size_of::<[f32; 4]>()),
            CONSTANT_VECTOR_OF_DOUBLES => self.skip(size_of::<[f64; 4]>()),
            CONSTANT_STRING | CONSTANT_CLOSURE => {
                let _index = self.number();
            }
            kind @ (CONSTANT_TABLE | CONSTANT_TABLE_WITH_VALUES) => {
                let key_count = self.number();
                for _ in 0..key_count {
                    let _key = self.number();
                    if kind == CONSTANT_TABLE_WITH_VALUES {
                        self.skip(size_of::<u32>());
                    }
                }
            }
            kind => unreachable!("the compiler writes no constant of kind {kind}"),
        }
    }

    /// Reads the line of each word. The words are grouped into spans of equal length. Each span has
    /// a base line, and each word has a small offset from it. Both are stored as the difference
    /// from the one before.
    fn lines(&mut self, words: usize) -> Vec<u32> {
        assert_eq!(self.byte(), 1, "scripts are compiled with their lines");
        let span_length = 1 << self.byte();
        let mut offset = 0_u8;
        let mut base = 0_u32;
        let mut lines = Vec::with_capacity(words);
        for differences in self.take(words).chunks(span_length) {
            base = base.wrapping_add(self.word());
            for &difference in differences {
                offset = offset.wrapping_add(difference);
                lines.push(base + u32::from(offset));
            }
        }
        lines
    }
}

fn write_number(output: &mut Vec<u8>, number: usize) {
    output.extend(postcard::to_stdvec(&number).expect("a vector takes any bytes"));
}

/// Writes the line of each word. Each word is a span of its own, with an offset of zero.
fn write_lines(output: &mut Vec<u8>, lines: &[u32]) {
    // The 1 says that there are lines, and the 0 is the base 2 logarithm of a span's length.
    output.extend([1, 0]);
    output.resize(output.len() + lines.len(), 0);
    let mut previous = 0_u32;
    for &line in lines {
        output.extend(line.wrapping_sub(previous).to_le_bytes());
        previous = line;
    }
}
