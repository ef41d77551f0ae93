//! `sleep`

use sandkeep_command::{Command, Context, Result};

pub const SLEEP: Command =
    Command::new("sleep", "NUMBER[smhd]...", "Wait for the sum of the times", |cx| Box::pin(run(cx)));

async fn run(cx: &Context) -> Result {
    let mut total_ms = 0.0;
    for text in crate::report::some_operands(cx)? {
        let mut units = [("s", 1e3), ("m", 6e4), ("h", 3.6e6), ("d", 8.64e7), ("", 1e3)].into_iter();
        let duration_ms =
            units.find_map(|(suffix, unit_ms)| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * unit_ms));
        total_ms +=
            duration_ms.filter(|duration| *duration >= 0.0).ok_or_else(|| format!("invalid time interval '{text}'"))?;
    }
    sandkeep_runtime::sleep(total_ms.ceil() as u64).await;
    Ok(())
}
