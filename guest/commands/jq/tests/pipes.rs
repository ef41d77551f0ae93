//! jq between two pipes.

use sandkeep_command::{Stream, testing};
use sandkeep_jq::COMMANDS;
use sandkeep_runtime::{Task, native, spawn};

/// Starts jq, and gives its task, the writing end of its input and the reading end of its output.
fn start(arguments: [&str; 2]) -> (Task<u8>, Stream, Stream) {
    let ((stdin, input), (output, stdout)) = (Stream::pipe(), Stream::pipe());
    let mut process = testing::process();
    process.descriptors.set(0, stdin);
    process.descriptors.set(1, stdout);
    let arguments = arguments.map(Into::into).into();
    (spawn(async move { COMMANDS[0].run(arguments, process).await }), input, output)
}

#[test]
fn endless_output_ends_with_its_reader() {
    let status = native::run(async {
        let (task, _input, output) = start(["-n", "repeat(1)"]);
        assert!(output.read().await.unwrap().starts_with(b"1\n1\n"));
        drop(output);
        task.await
    });
    assert_eq!(status, Ok(141));
}

#[test]
fn each_value_is_answered_before_the_next_arrives() {
    let status = native::run(async {
        let (task, input, output) = start(["-c", ".a"]);
        for (chunk, answer) in [(r#"{"a": 1} {"a""#, "1\n"), (": [2]}", "[2]\n")] {
            input.write(chunk.as_bytes()).await.unwrap();
            assert_eq!(output.read().await.unwrap(), answer.as_bytes());
        }
        drop(input);
        task.await
    });
    assert_eq!(status, Ok(0));
}

#[test]
fn inputs_waits_for_a_slow_pipe() {
    let printed = native::run(async {
        let (_task, input, output) = start(["-nc", "[inputs]"]);
        for chunk in ["1 2", "3 4"] {
            sandkeep_runtime::yield_now().await;
            input.write(chunk.as_bytes()).await.unwrap();
        }
        drop(input);
        output.read().await.unwrap()
    });
    assert_eq!(printed, Ok(b"[1,23,4]\n".to_vec()));
}
