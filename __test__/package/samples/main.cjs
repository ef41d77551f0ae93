require('./job.cjs')(require('sandkeep')).then((result) => console.log(JSON.stringify(result)))
