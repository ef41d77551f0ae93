//! Prints what a tool gave.

use sandkeep_runtime::fs::{self, File};
use sandkeep_runtime::protocol::value::{Image, Value};

use crate::interpreter::Interpreter;

/// Prints a result as JSON, or bare if it is a string, bytes or an image.
pub fn print(shell: &mut Interpreter, result: &Value) {
    let images = if sandkeep_runtime::terms().edition > 1 { result.images() } else { Vec::new() };
    let is_for_model = shell.descriptors.get(1).as_file().is_some_and(File::is_printed);
    match images.as_slice() {
        [_, ..] if is_for_model => shell.print_line(result.to_json_with_notes(&images, attach)),
        [image] if is_image_alone(result) => shell.print(&image.bytes),
        _ => print_data(shell, result),
    }
}

fn print_data(shell: &mut Interpreter, result: &Value) {
    if let Some(bytes) = result.as_bytes() {
        shell.print(bytes);
    } else if let Some(text) = result.as_string() {
        print_text(shell, &text);
    } else if !result.is_undefined() {
        print_text(shell, &result.to_json());
    }
}

/// Ends text with a newline unless it has one, so that a file's content comes out as it went in.
fn print_text(shell: &mut Interpreter, text: &str) {
    if text.ends_with('\n') && sandkeep_runtime::terms().edition > 1 {
        shell.print(text)
    } else {
        shell.print_line(text)
    }
}

/// Whether a result with an image has nothing but that image's type, media type and content.
fn is_image_alone(result: &Value) -> bool {
    let fields = serde_json::from_str::<serde_json::Map<_, _>>(result.json()).unwrap_or_default();
    fields.len() == 3
        && fields.get("type").is_some_and(|kind| kind == "image")
        && fields.values().all(|it| it.is_string())
}

/// Attaches an image, and gives the note that takes its place.
fn attach(image: &Image) -> String {
    match fs::attach_image(image.media_type, &image.bytes) {
        Ok(path) => format!("[attached as {path}]"),
        Err(errno) => format!("[an image that is not attached: {}]", fs::attach_failure(errno)),
    }
}
