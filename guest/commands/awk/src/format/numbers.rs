//! The numeric conversions. Every number is a double, so gawk departs from C where one is no integer that C could hold.

use sandkeep_command::printf::Layout;

/// Writes a number as the conversion `letter` does.
pub fn write(layout: Layout, letter: u8, number: f64, output: &mut Vec<u8>) {
    let (magnitude, is_negative) = (number.abs(), number <= -1.0);
    match letter {
        b'd' | b'i' if layout.precision.is_none() && magnitude < 1e18 => {
            layout.write_scaled(is_negative, magnitude as u64, 0, output);
        }
        _ if !number.is_finite() => {
            let letter = if letter.is_ascii_uppercase() { b'F' } else { b'f' };
            Layout { positive_sign: "+", ..layout }.write_float(letter, number, output);
        }
        b'd' | b'i' => {
            // Only a number that is exactly zero can have no digits.
            let digits = if number == 0.0 { String::new() } else { format!("{:.0}", magnitude.trunc()) };
            layout.write_digits(layout.sign(is_negative), &digits, output);
        }
        b'o' | b'u' | b'x' | b'X' if (i64::MIN as f64..u64::MAX as f64).contains(&number) => {
            write_unsigned(layout, letter, number, output);
        }
        b'o' | b'u' | b'x' | b'X' => layout.write_float(b'g', number, output),
        _ => layout.write_float(letter, number, output),
    }
}

fn write_unsigned(layout: Layout, letter: u8, number: f64, output: &mut Vec<u8>) {
    let value = if number < 0.0 { number as i64 as u64 } else { number as u64 };
    if value != 0 || number == 0.0 {
        return layout.write_integer(letter, value, output);
    }
    // A fraction that is cut to zero keeps the digit and the prefix that zero itself can lose.
    let prefix = match letter {
        b'x' if layout.is_alternate => "0x",
        b'X' if layout.is_alternate => "0X",
        _ => "",
    };
    layout.write_digits(prefix, "0", output);
}
