// A script cannot catch a limit, and it never runs on the page's thread.
// Scroll and type while it spins. Press Stop, or wait for the CPU limit.
fs.writeFileSync('survivor.txt', 'Written before the loop, and still here.\n')
console.log('Looping for ever…')

while (true) {
  try {
    while (true) {}
  } catch {}
}
