//! Counting the characters of UTF-8 text many bytes at a time, for `utf8.offset`.

/// How many bytes are counted at once.
const BLOCK: usize = 128;

fn begins_character(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}

/// The offset of the character that is `steps` characters after the one at `start`. The text's end
/// counts as one.
pub(super) fn step_forward(text: &[u8], start: usize, mut steps: usize) -> Option<usize> {
    let mut from = start + 1;
    while let Some(block) = text.get(from..from + BLOCK) {
        let characters = bytecount::num_chars(block);
        if characters >= steps {
            break;
        }
        steps -= characters;
        from += BLOCK;
    }
    (from..=text.len())
        .filter(|&at| text.get(at).copied().is_none_or(begins_character))
        .nth(steps - 1)
}

/// The offset of the character that is `steps` characters before the one at `start`. The first byte
/// always begins one.
pub(super) fn step_back(text: &[u8], start: usize, mut steps: usize) -> Option<usize> {
    let mut until = start;
    while until > BLOCK {
        let characters = bytecount::num_chars(&text[until - BLOCK..until]);
        if characters >= steps {
            break;
        }
        steps -= characters;
        until -= BLOCK;
    }
    (0..until)
        .rev()
        .filter(|&at| at == 0 || begins_character(text[at]))
        .nth(steps - 1)
}
