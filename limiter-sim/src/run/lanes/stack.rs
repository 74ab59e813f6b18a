//! A policy in lanes. Each zone decides by itself the requests that meet no other. For the rest, a stage's verdict is
//! the AND of its members', and they charge only those lanes.

use super::bits::{EVERY_OFFSET, Offsets, count_in, each_one, ones};
use super::decisions::{Decisions, Hold};
use super::layout::Layout;
use super::vector::lanes_like;
use super::zone::Use;
use super::{ALL, BLOCK, Verdict};
use std::cmp::Reverse;
use std::ops::Range;

/// A bit for each limiter that shares requests, in the order in which they are asked.
type Set = u64;
pub(super) const MOST_SHARING: usize = Set::BITS as usize;

/// One zone, in every lane. It is taken through each block in order.
pub(super) trait Member {
    fn start(&mut self, block: Range<usize>);

    /// The block's requests that it must take part in. Any others of its own it admits in every lane, whatever they meet.
    fn needs(&self) -> Offsets {
        EVERY_OFFSET
    }

    /// Decides those of its requests that are at `offsets`, which no other limiter takes part in.
    fn decide(&mut self, offsets: Range<usize>, verdicts: &mut [Verdict; BLOCK], holds: &mut Vec<Hold>);

    /// Which of the `asked` lanes would admit one of its requests. Other lanes' bits mean nothing.
    fn ask(&mut self, offset: usize, asked: Verdict) -> Verdict;

    /// That request `reached` the stage in some lanes, and was `admitted` by it in some of those.
    fn settle(&mut self, offset: usize, reached: Verdict, admitted: Verdict, holds: &mut Vec<Hold>);

    /// Asks and settles, for the last member of a stage.
    fn admit(&mut self, offset: usize, reached: Verdict, asked: Verdict, holds: &mut Vec<Hold>) -> Verdict {
        let verdict = self.ask(offset, asked);
        self.settle(offset, reached, verdict & asked, holds);
        verdict
    }

    /// The lanes whose verdicts so far may be wrong, because they took a shortcut that did not hold.
    fn doubts(&self) -> Verdict {
        0
    }
}

pub(super) struct Stack<'a> {
    layout: &'a Layout<'a>,
    /// One for each zone.
    members: Vec<Box<dyn Member + 'a>>,
    /// The position of each one's first limiter, which its verdicts are put down to at first.
    firsts: Vec<usize>,
    /// The offset up to which each has decided.
    done: Vec<usize>,
    /// The limiters that share requests, each with the number of its zone.
    sharing: Vec<(&'a Use, usize)>,
    stages: Vec<Set>,
    /// For each of those, the block's shared requests that it takes part in.
    parts: Vec<Offsets>,
}

impl<'a> Stack<'a> {
    pub(super) fn new(layout: &'a Layout, members: Vec<Box<dyn Member + 'a>>) -> Self {
        let zones = layout.zones.iter().enumerate();
        let uses = zones.flat_map(|(number, zone)| zone.uses.iter().map(move |each| (each, number)));
        let mut sharing: Vec<_> = uses.filter(|(each, _)| each.shared.is_some()).collect();
        sharing.sort_by_key(|(each, _)| each.position);
        let stage = |limiter| lanes_like(&sharing, limiter, |(each, _)| each.stage.start);
        let mut stages: Vec<_> = (0..sharing.len()).map(stage).collect();
        stages.dedup();
        let firsts = layout.zones.iter().map(|zone| zone.uses[0].position).collect();
        Self { layout, firsts, done: vec![0; members.len()], parts: Vec::new(), members, sharing, stages }
    }

    /// Hands each block's decisions to `take`, and gives the used lanes that each zone has doubts about.
    pub(super) fn run(mut self, limiters: usize, used_lanes: usize, mut take: impl FnMut(&Decisions)) -> Vec<Verdict> {
        let (mut decisions, requests) = (Decisions::new(limiters), self.layout.trace.requests.len());
        for first in (0..requests).step_by(BLOCK) {
            decisions.start(first..requests.min(first + BLOCK));
            self.decide(&mut decisions);
            take(&decisions);
        }
        self.members.iter().map(|member| member.doubts() & super::first_lanes(used_lanes)).collect()
    }

    fn decide(&mut self, decisions: &mut Decisions) {
        let block = decisions.block.clone();
        self.members.iter_mut().for_each(|member| member.start(block.clone()));
        self.done.fill(0);
        if !self.sharing.is_empty() {
            self.decide_shared(decisions);
        }
        for (number, zone) in self.layout.zones.iter().enumerate() {
            self.catch_up(number, block.len(), decisions);
            for each in &zone.uses[1..] {
                each.requests.each_offset(&block, |offset| {
                    let first = &mut decisions.passes[self.firsts[number]][offset];
                    decisions.passes[each.position][offset] = std::mem::replace(first, ALL);
                });
            }
        }
    }

    /// Decides in step the requests that several limiters take part in.
    fn decide_shared(&mut self, decisions: &mut Decisions) {
        let (mut once, mut several) = (Offsets::default(), Offsets::default());
        self.parts.clear();
        for &(each, zone) in &self.sharing {
            let (shared, needs) = (each.shared_in(&decisions.block), self.members[zone].needs());
            let part = std::array::from_fn(|word| shared[word] & needs[word]);
            count_in(&mut once, &mut several, &part);
            self.parts.push(part);
        }
        let mut meets = [0; BLOCK];
        for (limiter, part) in self.parts.iter().enumerate() {
            let joint: Offsets = std::array::from_fn(|word| part[word] & several[word]);
            each_one(&joint, |offset| meets[offset] |= 1 << limiter);
        }
        each_one(&several, |offset| {
            let mut reached = ALL;
            for stage in 0..self.stages.len() {
                reached = self.admit(meets[offset] & self.stages[stage], offset, reached, decisions);
            }
        });
    }

    /// Lets a zone decide its own requests before `end`, and takes it to have dealt with the one there.
    #[inline(always)]
    fn catch_up(&mut self, zone: usize, end: usize, decisions: &mut Decisions) {
        let start = std::mem::replace(&mut self.done[zone], end + 1);
        if start < end {
            let verdicts = &mut decisions.passes[self.firsts[zone]];
            self.members[zone].decide(start..end, verdicts, &mut decisions.holds);
        }
    }

    /// The lanes in which the limiters of a stage that a request `meets` admit it, if it has `reached` them.
    #[inline(always)]
    fn admit(&mut self, meets: Set, offset: usize, reached: Verdict, decisions: &mut Decisions) -> Verdict {
        let Some(last) = meets.checked_ilog2() else { return reached };
        let (mut asked, mut holds_of_last) = (reached, 0..0);
        for limiter in ones(meets) {
            let zone = self.sharing[limiter].1;
            self.catch_up(zone, offset, decisions);
            holds_of_last.start = decisions.holds.len();
            let verdict = match limiter == last as usize {
                true => self.members[zone].admit(offset, reached, asked, &mut decisions.holds),
                false => self.members[zone].ask(offset, asked),
            };
            holds_of_last.end = decisions.holds.len();
            decisions.passes[self.firsts[zone]][offset] = verdict | !asked;
            asked &= verdict;
        }
        for limiter in ones(meets ^ 1 << last) {
            self.members[self.sharing[limiter].1].settle(offset, reached, asked, &mut decisions.holds);
        }
        if decisions.holds.len() > holds_of_last.end {
            keep_longest(&mut decisions.holds[holds_of_last.start..]);
        }
        asked
    }
}

/// Leaves each lane only in the longest of one request's holds.
fn keep_longest(holds: &mut [Hold]) {
    holds.sort_unstable_by_key(|hold| Reverse(hold.span));
    let mut unheld = ALL;
    for hold in holds {
        hold.lanes &= unheld;
        unheld &= !hold.lanes;
    }
}
