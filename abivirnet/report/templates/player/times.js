// Seconds as people read and type them.

/** @param {number} number */
const twoDigits = (number) => String(number).padStart(2, "0");

/** @param {number} seconds */
function timeParts(seconds) {
  const milliseconds = Math.round(seconds * 1000);
  const whole = Math.floor(milliseconds / 1000);
  const fraction = String(milliseconds % 1000).padStart(3, "0");
  return { hours: Math.floor(whole / 3600), minutes: Math.floor(whole / 60) % 60, second: whole % 60, fraction };
}

/** @param {number} seconds */
function clock(seconds) {
  const { hours, minutes, second, fraction } = timeParts(seconds);
  const whole = `${hours ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(second)}`;
  return whole + `.${fraction}`.replace(/\.?0*$/, "");
}

/** @param {number} seconds @param {string} mark */
function subtitleClock(seconds, mark) {
  const { hours, minutes, second, fraction } = timeParts(seconds);
  return [hours, minutes, second].map(twoDigits).join(":") + mark + fraction;
}

// `.5`, `62.5`, `1:02.5` or `0:01:02,500`. Anything else is NaN.
/** @param {string} typed */
function parseTime(typed) {
  const text = typed.trim().replace(",", ".").replace(/^\.(?=\d)/, "0.");
  if (!/^(\d{1,7}|\d{1,4}(:[0-5]?\d){1,2})(\.\d*)?$/.test(text)) return NaN;
  const seconds = text.split(":").reduce((total, part) => 60 * total + Number(part), 0);
  return Math.round(seconds * 1000) / 1000;
}
