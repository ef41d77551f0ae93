export default { output: 'standalone', serverExternalPackages: ['sandkeep'] }
