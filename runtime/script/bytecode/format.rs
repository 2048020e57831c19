//! Reading and writing the layout of Luau's bytecode, as far as needed to replace each function's
//! instructions.
//!
//! The input is always the output of our own compiler, so a layout that is not the expected one is
//! a panic.

/// The version of the bytecode that the Luau in `Cargo.toml` writes.
const VERSION: u8 = 14;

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

/// The same bytecode, with each function's instructions replaced by what `change` makes of them.
pub fn rewrite<E>(
    bytecode: &[u8],
    change: impl Fn(&Function) -> Result<Function, E>,
) -> Result<Vec<u8>, E> {
    let mut input = Input(bytecode);
    assert_eq!(
        input.byte(),
        VERSION,
        "the version of Luau's bytecode has changed"
    );
    let _types_version = input.byte();
    for _string in 0..input.number() {
        let length = input.number();
        input.take(length);
    }
    // The names of userdata types end with a zero.
    while input.byte() != 0 {
        input.number();
    }
    let functions = input.number();
    let mut output = input.read_from(bytecode).to_vec();
    for _ in 0..functions {
        let length = input.number();
        let function = rewrite_function(input.take(length), &change)?;
        write_number(&mut output, function.len());
        output.extend(function);
    }
    output.extend(input.0);
    Ok(output)
}

fn rewrite_function<E>(
    bytes: &[u8],
    change: impl Fn(&Function) -> Result<Function, E>,
) -> Result<Vec<u8>, E> {
    let mut input = Input(bytes);
    let header = input.take(5);
    let types = input.number();
    input.take(types);
    let code: Vec<u32> = (0..input.number()).map(|_| input.word()).collect();

    let start = input.0;
    for _ in 0..input.number() {
        input.skip_constant();
    }
    for _inner_function in 0..input.number() {
        input.number();
    }
    let _first_line = input.number();
    let _name = input.number();
    let constants_and_names = input.read_from(start);
    let lines = input.lines(code.len());
    let new = change(&Function { code, lines })?;

    let mut output = header.to_vec();
    // Type hints name the old places of instructions, and are left out.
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
    // The slots in which calls note their targets name such places too. They are left out, like
    // those calls.
    for _slot in 0..input.number() {
        let _kind = input.byte();
        input.number();
    }
    output.extend([0, 0]);
    output.extend(input.0);
    Ok(output)
}

/// What is left to read.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    /// What has been read since `start` was all that was left.
    fn read_from(&self, start: &'a [u8]) -> &'a [u8] {
        &start[..start.len() - self.0.len()]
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
            postcard::take_from_bytes(self.0).expect("the compiler has written a number here");
        self.0 = rest;
        number
    }

    fn skip_constant(&mut self) {
        let fixed_length = match self.byte() {
            0 => 0,   // nil
            1 => 1,   // a boolean
            2 => 8,   // a number
            4 => 4,   // an import
            7 => 16,  // a vector
            11 => 32, // a vector of doubles
            // A string or a closure is a place in a list.
            3 | 6 => {
                self.number();
                0
            }
            // A table is its keys, and may have a value for each.
            kind @ (5 | 8) => {
                for _ in 0..self.number() {
                    self.number();
                    self.take(if kind == 8 { 4 } else { 0 });
                }
                0
            }
            kind => unreachable!("the compiler writes no constant of kind {kind}"),
        };
        self.take(fixed_length);
    }

    /// Each word has a small offset from the base line of its span. Both are written as
    /// differences.
    fn lines(&mut self, words: usize) -> Vec<u32> {
        assert_eq!(self.byte(), 1, "scripts are compiled with their lines");
        let span = 1 << self.byte();
        let mut offset = 0_u8;
        let mut base = 0_u32;
        let mut lines = Vec::with_capacity(words);
        for differences in self.take(words).chunks(span) {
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

/// Writes each word as a span of its own, with an offset of zero.
fn write_lines(output: &mut Vec<u8>, lines: &[u32]) {
    output.extend([1, 0]);
    output.resize(output.len() + lines.len(), 0);
    let mut previous = 0_u32;
    for &line in lines {
        output.extend(line.wrapping_sub(previous).to_le_bytes());
        previous = line;
    }
}
