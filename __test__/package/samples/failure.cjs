try {
  require('sandkeep').createSandbox()
  console.log('{}')
} catch ({ name, code, message }) {
  console.log(JSON.stringify({ name, code, message }))
}
