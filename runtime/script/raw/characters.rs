//! Counts the characters of UTF-8 text many bytes at a time, for `utf8.offset`.

/// The characters in this many bytes are counted at once.
const BLOCK_BYTES: usize = 128;

/// Returns whether a byte is anything but a continuation byte, which has the form `10xxxxxx`.
fn begins_character(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}

/// Returns the offset of the character that is `steps` characters after the one at `start`. The end
/// of the text counts as a character. `steps` must be at least 1.
pub(super) fn step_forward(text: &[u8], start: usize, mut steps: usize) -> Option<usize> {
    let mut from = start + 1;
    while let Some(block) = text.get(from..from + BLOCK_BYTES) {
        let characters = bytecount::num_chars(block);
        if characters >= steps {
            break;
        }
        steps -= characters;
        from += BLOCK_BYTES;
    }
    (from..=text.len())
        .filter(|&offset| offset == text.len() || begins_character(text[offset]))
        .nth(steps - 1)
}

/// Returns the offset of the character that is `steps` characters before the one at `start`. The
/// first byte always begins a character. `steps` must be at least 1.
pub(super) fn step_back(text: &[u8], start: usize, mut steps: usize) -> Option<usize> {
    let mut until = start;
    while until > BLOCK_BYTES {
        let characters = bytecount::num_chars(&text[until - BLOCK_BYTES..until]);
        if characters >= steps {
            break;
        }
        steps -= characters;
        until -= BLOCK_BYTES;
    }
    (0..until)
        .rev()
        .filter(|&offset| offset == 0 || begins_character(text[offset]))
        .nth(steps - 1)
}
