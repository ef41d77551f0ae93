/** Each language, with the region that it stands for by itself and then its other regions. */
export const LANGUAGES = {
  en: ['US', 'GB', 'CA', 'AU', 'IN', 'NZ', 'IE', 'SG', 'ZA'],
  de: ['DE', 'AT', 'CH'],
  fr: ['FR', 'CA', 'BE', 'CH'],
  es: ['ES', 'MX', 'US', 'AR', 'CO'],
  it: ['IT'],
  pt: ['BR', 'PT'],
  nl: ['NL'],
  sv: ['SE'],
  da: ['DK'],
  nb: ['NO'],
  pl: ['PL'],
  ru: ['RU'],
  ja: ['JP'],
  zh: ['CN'],
  ko: ['KR'],
}

/** The locales that have tables. */
export const LOCALES = Object.entries(LANGUAGES).flatMap(([language, [, ...regions]]) => [
  language,
  ...regions.map((region) => `${language}-${region}`),
])
