//! Adds interrupts to compiled Lua, so that no stretch of code can run for long without one.
//!
//! Luau interrupts a script only at calls, returns and loop turns. Between those, one instruction
//! can take milliseconds: it may compare two long strings, read one as a number, or follow a long
//! chain in a hash table. A jump back by zero does nothing but interrupt, and one goes in before
//! too many such instructions in a row.

mod format;
mod instruction;

use self::format::Function;
use self::instruction::{
    CALL, CALLFB, CONCAT, FASTCALL, FASTPCALL, GETVARARGS, Instruction, JUMPBACK,
};

/// The instructions between two interrupts may cost this much. One unit is one reading of the
/// longest string, which takes up to 6 ms.
const MAX_COST: u32 = 12;

/// The error for a loop or a branch that has become too long for its jump. It holds the line.
pub struct TooLong(pub usize);

/// Returns the same bytecode with more interrupts.
pub fn add_interrupts(bytecode: &[u8]) -> Result<Vec<u8>, TooLong> {
    format::rewrite(bytecode, |function| {
        let needs_interrupt = plan_interrupts(&function.code);
        let mut rewritten = insert_interrupts(function, &needs_interrupt);
        retarget_jumps(function, &needs_interrupt, &mut rewritten)?;
        Ok(rewritten.function)
    })
}

/// Returns for each word whether an interrupt must come before it.
fn plan_interrupts(code: &[u32]) -> Vec<bool> {
    let mut needs_interrupt = vec![false; code.len()];
    // For each word, this holds the highest cost with which a forward jump arrives there.
    let mut cost_by_jump = vec![0; code.len() + 1];
    // This is the cost since the last interrupt. It starts at the limit, because a metamethod
    // begins without an interrupt, and its caller may have used up the whole allowance.
    let mut cost = MAX_COST;
    let mut may_follow_value_list = false;
    let mut index = 0;
    while index < code.len() {
        let instruction = Instruction::new(code[index]);
        cost = cost.max(cost_by_jump[index]);

        // Nothing may come between a list of values of any length and the call that takes it.
        let may_take_value_list =
            may_follow_value_list && matches!(instruction.opcode(), FASTCALL | FASTPCALL);
        let exceeds_limit = instruction.cost() > 0 && cost + instruction.cost() > MAX_COST;
        if exceeds_limit && !may_take_value_list {
            needs_interrupt[index] = true;
            cost = 0;
        }

        cost += instruction.cost();
        if instruction.opcode() == CONCAT {
            // The result may be past the limit on strings, and must not be read before an interrupt
            // has noticed that.
            cost = MAX_COST;
        }
        if instruction.interrupts() {
            cost = 0;
        }
        if let Some(target) = instruction.jump_target(index)
            && target > index
        {
            cost_by_jump[target] = cost_by_jump[target].max(cost);
        }
        if instruction.always_jumps() {
            // Only a jump can reach the next instruction.
            cost = 0;
        }

        if instruction.is_fast_call() {
            // A fast call skips the ordinary call after it, and with that its interrupt. The two
            // must stay together, so the scan goes on after the ordinary call.
            may_follow_value_list = true;
            index += instruction.skipped_words() + 2;
        } else {
            may_follow_value_list = matches!(instruction.opcode(), CALL | GETVARARGS);
            index += instruction.length();
        }
    }
    needs_interrupt
}

/// A function with its new interrupts.
struct Rewritten {
    function: Function,
    /// For the index of each old instruction, this holds its index in `function`.
    new_index: Vec<usize>,
}

/// Copies a function, adds the interrupts, and turns special calls into plain ones. The jumps keep
/// their old offsets.
fn insert_interrupts(old: &Function, needs_interrupt: &[bool]) -> Rewritten {
    let mut function = Function::default();
    let mut new_index = vec![0; old.code.len()];
    let mut index = 0;
    while index < old.code.len() {
        let instruction = Instruction::new(old.code[index]);
        let line = old.lines[index];
        if needs_interrupt[index] {
            function.push(JUMPBACK.into(), line);
        }
        new_index[index] = function.code.len();
        match instruction.opcode() {
            // This call records its target, which serves only for inlining.
            CALLFB => function.push(instruction.with_opcode(CALL), line),
            // This would go straight to Luau's `pcall`, and bypass the wrapper in the prelude.
            FASTPCALL => {}
            _ => {
                for &word in &old.code[index..index + instruction.length()] {
                    function.push(word, line);
                }
            }
        }
        index += instruction.length();
    }
    Rewritten {
        function,
        new_index,
    }
}

/// Points each jump in the rewritten function at the new place of its target.
fn retarget_jumps(
    old: &Function,
    needs_interrupt: &[bool],
    rewritten: &mut Rewritten,
) -> Result<(), TooLong> {
    let mut index = 0;
    while index < old.code.len() {
        let instruction = Instruction::new(old.code[index]);
        if let Some(target) = instruction.jump_target(index) {
            let new_source = rewritten.new_index[index];
            let mut new_target = rewritten.new_index[target];
            // A forward jump lands on the interrupt before its target. A jump back interrupts by
            // itself, and so lands after it.
            if needs_interrupt[target] && target > index {
                new_target -= 1;
            }
            let offset = new_target as i64 - new_source as i64 - 1;
            let Some(word) = instruction.with_jump_offset(offset) else {
                return Err(TooLong(old.lines[index] as usize));
            };
            rewritten.function.code[new_source] = word;
        }
        index += instruction.length();
    }
    Ok(())
}
