//! How much can be queued without holding up a close, going by how quickly earlier puts were written.

/// What a close may have to spend on the queue, in nanoseconds.
const CLOSING: u64 = 2_500_000;
/// A put takes about as long again as this many more bytes would.
const PUT_WEIGHT: u64 = 6 << 10;
/// What a full store takes in that time, on a fast disk.
const LEAST_WEIGHT: u64 = 2 << 20;
/// So that one stall of the disk is soon forgotten.
const LONGEST_BATCH: u64 = CLOSING;

/// What has been written lately, and how long that took.
#[derive(Default)]
pub(super) struct Pace {
    weight: u64,
    nanos: u64,
    has_begun: bool,
}

fn weight(puts: usize, bytes: usize) -> u64 {
    puts as u64 * PUT_WEIGHT + bytes as u64
}

impl Pace {
    pub fn note_batch(&mut self, puts: usize, bytes: usize, nanos: u64) {
        // The first opens the files, or even makes them.
        if !std::mem::replace(&mut self.has_begun, true) {
            return;
        }
        let halvings = u32::from(self.nanos > 4 * CLOSING);
        self.weight = (self.weight >> halvings) + weight(puts, bytes);
        self.nanos = (self.nanos >> halvings) + nanos.min(LONGEST_BATCH);
    }

    /// Whether so many puts, of so many bytes in all, would take too long to write.
    pub fn is_behind(&self, puts: usize, bytes: usize) -> bool {
        weight(puts, bytes) > (self.weight * CLOSING / self.nanos.max(CLOSING / 4)).max(LEAST_WEIGHT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn most_puts(pace: &Pace) -> usize {
        (1..).find(|puts| pace.is_behind(puts + 1, (puts + 1) * 2048)).unwrap()
    }

    fn write(pace: &mut Pace, batches: usize, nanos_each_put: u64) {
        (0..batches).for_each(|_| pace.note_batch(32, 32 * 2048, 32 * nanos_each_put));
    }

    #[test]
    fn what_may_wait_is_what_has_lately_been_written_in_the_time_of_a_close() {
        let mut pace = Pace::default();
        assert_eq!(most_puts(&pace), 256);
        write(&mut pace, 1000, 3000);
        assert!((825..840).contains(&most_puts(&pace)));
        write(&mut pace, 300, 8000);
        assert!((305..320).contains(&most_puts(&pace)));
    }

    #[test]
    fn a_stall_is_forgotten_and_a_slow_disk_still_has_a_queue() {
        let mut pace = Pace::default();
        write(&mut pace, 50, 1_000_000_000);
        assert_eq!(most_puts(&pace), 256);
        write(&mut pace, 500, 3000);
        assert!(most_puts(&pace) > 750);
    }
}
