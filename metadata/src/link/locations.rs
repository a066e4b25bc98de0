//! Uniform locations, and the remap tables that lead from them to records.

use std::collections::HashMap;
use std::ops::Range;

use super::Limits;
use super::error::Linked;
use crate::*;

/// The locations that a declaration takes, at its declared size.
pub(super) struct Reservation {
    pub name: Name,
    /// The stage whose subroutine locations these are; `None` for the program's.
    pub space: Option<Stage>,
    pub first: u32,
    pub count: u32,
    pub active: bool,
}

/// The free locations of one space.
pub(super) struct Space {
    /// The gaps between reservations, then the rest up to the limit.
    holes: Vec<Range<u32>>,
    /// For each size, the first hole not yet found too small. Holes only shrink, so searches stay linear.
    first_fit: HashMap<u32, usize>,
    limit: u32,
    /// The first location and count of each reservation that no active uniform has.
    pub inactive: Vec<(u32, u32)>,
}

impl Space {
    pub fn new(reserved: &[Reservation], space: Option<Stage>, limit: u32) -> Linked<Self> {
        let limit = limit.min(i32::MAX as u32);
        let mut reserved: Vec<_> = reserved.iter().filter(|taken| taken.space == space).collect();
        reserved.sort_by_key(|taken| taken.first);
        let (mut holes, mut end, mut previous) = (Vec::new(), 0, "");
        for taken in &reserved {
            if taken.first < end {
                refuse!(Locations, taken.name, "overlaps `{previous}` at location {}", taken.first);
            }
            holes.push(end..taken.first);
            (end, previous) = (taken.first.saturating_add(taken.count), &taken.name);
            if end > limit {
                refuse!(Locations, taken.name, "reaches location {}, but there are only {limit}", end - 1);
            }
        }
        holes.push(end..limit);
        let inactive = reserved.iter().filter(|taken| !taken.active).map(|taken| (taken.first, taken.count)).collect();
        Ok(Self { holes, first_fit: HashMap::new(), limit, inactive })
    }

    /// Leaves only the locations after the last reservation.
    pub fn close_gaps(&mut self) {
        self.holes.drain(..self.holes.len() - 1);
    }

    /// Puts a uniform that has no location in the first hole that fits.
    pub fn place(&mut self, uniform: &mut Uniform) -> Linked {
        if uniform.location.is_some() {
            return Ok(());
        }
        let count = uniform.elements();
        let cursor = self.first_fit.entry(count).or_default();
        let Some(skipped) = self.holes[*cursor..].iter().position(|hole| hole.len() >= count as usize) else {
            refuse!(
                Locations,
                uniform.name,
                "needs {count} locations in a row, which the {} do not have left",
                self.limit
            );
        };
        *cursor += skipped;
        uniform.location = Some(self.holes[*cursor].start);
        self.holes[*cursor].start += count;
        Ok(())
    }
}

/// Places the default block's uniforms and builds the program's remap table.
pub(super) fn assign(program: &mut Program, reserved: &[Reservation], limits: &Limits) -> Linked {
    if program.dialect == Dialect::Vulkan {
        return Ok(());
    }
    let mut space = Space::new(reserved, None, limits.uniform_locations)?;
    let has_location =
        |uniform: &Uniform| !uniform.hidden && !uniform.is_built_in() && uniform.ty != Type::AtomicCounter;
    program.uniforms.iter_mut().filter(|uniform| has_location(uniform)).try_for_each(|uniform| space.place(uniform))?;
    let placed = Id::enumerate(&program.uniforms).filter(|(_, uniform)| has_location(uniform));
    program.locations = remap_table(placed, &space.inactive);
    Ok(())
}

/// The table of those `uniforms` that have a location, and of each `explicit` range that meets none of them.
pub(super) fn remap_table<'a>(
    uniforms: impl Iterator<Item = (Id<Uniform>, &'a Uniform)>,
    explicit: &[(u32, u32)],
) -> Vec<LocationRange> {
    let range = |(id, uniform): (_, &Uniform)| {
        Some(LocationRange { first: uniform.location?, count: uniform.elements(), uniform: Some(id) })
    };
    let mut table: Vec<_> = uniforms.filter_map(range).collect();
    table.sort_by_key(|range| range.first);
    let end = |first: u32, count: u32| first.saturating_add(count).min(i32::MAX as u32);
    let mut explicit = explicit.to_vec();
    explicit.sort_unstable();
    let (active, mut covered) = (table.len(), 0);
    for (first, count) in explicit {
        let before = table[..active].partition_point(|range| range.first < end(first, count));
        let meets_active = table[..before].last().is_some_and(|range| end(range.first, range.count) > first);
        // Several stages may declare one uniform.
        let (start, stop) = (first.max(covered), end(first, count));
        if !meets_active && start < stop {
            table.push(LocationRange { first: start, count: stop - start, uniform: None });
            covered = stop;
        }
    }
    table.sort_by_key(|range| range.first);
    table
}
