//! The concurrent assertions that can be run: chains of conditions with fixed delays, and one
//! implication between two such chains.

use crate::verilog::syntax::{Tokens, group_at, inside, pieces, text_at};

/// The most cycles that a property may span or look back.
pub const LONGEST: usize = 256;

/// The keywords of sequences and properties.
const TEMPORAL: &str = "and or not if case throughout within intersect first_match until s_until \
    until_with s_until_with implies iff always s_always eventually s_eventually nexttime s_nexttime \
    strong weak accept_on reject_on sync_accept_on sync_reject_on disable # @";

pub struct Property<'a> {
    /// With its parentheses.
    pub clock: Tokens<'a>,
    pub disable: Option<Tokens<'a>>,
    /// In the order in which they are tested.
    pub steps: Vec<Step<'a>>,
}

pub struct Step<'a> {
    /// The cycles since the step before.
    pub delay: usize,
    pub condition: Tokens<'a>,
    /// Whether the property fails without it. Otherwise it is part of the antecedent.
    pub is_required: bool,
}

impl<'a> Property<'a> {
    /// Reads what is inside `assert property (…)`.
    pub fn parse(
        mut tokens: Tokens<'a>,
        [clock, disable]: [Option<Tokens<'a>>; 2],
    ) -> Option<Self> {
        let mut take = |words: &[&str]| {
            let is_there = words.iter().enumerate().all(|(at, word)| text_at(tokens, at) == *word);
            let group = group_at(tokens, words.len(), "(").filter(|_| is_there)?;
            tokens = &tokens[words.len() + group.len()..];
            Some(group)
        };
        let (clock, disable) = (take(&["@"]).or(clock)?, take(&["disable", "iff"]).or(disable));
        let mut steps = Vec::new();
        implication(tokens, 0, &mut steps)?;
        let is_edge = matches!(text_at(clock, 1), "posedge" | "negedge")
            && !clock.iter().any(|token| token.is_one_of("or , iff"));
        let span: usize = steps.iter().map(|step| step.delay).sum();
        (is_edge && span <= LONGEST).then_some(Self { clock, disable, steps })
    }
}

fn unwrapped(mut tokens: Tokens<'_>) -> Tokens<'_> {
    while group_at(tokens, 0, "(").is_some_and(|group| group.len() == tokens.len()) {
        tokens = inside(tokens);
    }
    tokens
}

/// The index of the first tokens outside brackets that spell `operator`, and the index after them.
fn find(tokens: Tokens<'_>, operator: &str) -> Option<(usize, usize)> {
    let starts = pieces(tokens).scan(0, |at, piece| Some(std::mem::replace(at, *at + piece.len())));
    starts.into_iter().find_map(|start| {
        let (mut rest, mut end) = (operator, start);
        while !rest.is_empty() {
            (rest, end) = (rest.strip_prefix(tokens.get(end)?.text)?, end + 1);
        }
        Some((start, end))
    })
}

fn implication<'a>(tokens: Tokens<'a>, mut delay: usize, steps: &mut Vec<Step<'a>>) -> Option<()> {
    let mut tokens = unwrapped(tokens);
    while let Some(((start, end), later)) = [("|->", 0), ("|=>", 1)]
        .iter()
        .filter_map(|&(it, later)| Some((find(tokens, it)?, later)))
        .min()
    {
        sequence(&tokens[..start], delay, false, steps)?;
        (tokens, delay) = (unwrapped(&tokens[end..]), later);
    }
    sequence(tokens, delay, true, steps)
}

fn sequence<'a>(
    tokens: Tokens<'a>,
    mut delay: usize,
    is_required: bool,
    steps: &mut Vec<Step<'a>>,
) -> Option<()> {
    let mut rest = unwrapped(tokens);
    let mut has_delay = false;
    while let Some((start, end)) = find(rest, "##") {
        if start > 0 {
            sequence(&rest[..start], std::mem::take(&mut delay), is_required, steps)?;
        }
        delay += usize::from(text_at(rest, end).parse::<u16>().ok()?);
        (rest, has_delay) = (&rest[end + 1..], true);
    }
    if has_delay {
        return sequence(rest, delay, is_required, steps);
    }
    steps.push(Step { delay, condition: rest, is_required });
    is_condition(rest).then_some(())
}

/// Whether it has no operator of sequences or properties.
fn is_condition(tokens: Tokens<'_>) -> bool {
    let is_temporal = |at: usize| match (tokens[at].text, text_at(tokens, at + 1)) {
        ("[", "*" | "=" | "->" | "+") | ("|", "->") | ("|=", ">") => true,
        _ => tokens[at].is_one_of(TEMPORAL),
    };
    !tokens.is_empty() && !(0..tokens.len()).any(is_temporal)
}
