//! Runs JavaScript cases natively, for `scripts/cases.mjs`.

fn main() {
    sandkeep_runtime::native::serve(|setup| {
        sandkeep_js::configure(setup);
        |script| sandkeep_js::run(script.source, sandkeep_command::testing::process())
    });
}
