//! Runs the guest: stepping, limits, the journal and snapshots.
