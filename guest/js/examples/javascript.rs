//! Runs JavaScript cases natively, for `scripts/cases.mjs`.

#[global_allocator]
static ALLOCATOR: sandkeep_runtime::memory::Allocator = sandkeep_runtime::memory::Allocator;

fn main() {
    sandkeep_runtime::native::serve(|setup| {
        sandkeep_js::configure(setup);
        |script| sandkeep_js::run(script.source, sandkeep_command::testing::process())
    });
}
