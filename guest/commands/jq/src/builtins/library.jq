# The builtins that are written in jq. A definition may use only those above it, and recurs through an inner function.

def halt_error: halt_error(5);
def debug(messages): [messages | debug] as $_ | .;
def have_decnum: true;
def have_literal_numbers: true;
def get_jq_origin: "/usr/bin";

# Kinds

def values: select(. != null);
def nulls: select(. == null);
def booleans: select(type == "boolean");
def numbers: select(type == "number");
def strings: select(type == "string");
def arrays: select(type == "array");
def objects: select(type == "object");
def iterables: select(. >= []);
def scalars: select(. < []);
def isfinite: type == "number" and (isinfinite | not);
def finites: select(isfinite);
def normals: select(isnormal);
def abs: if . < 0 then -. end;

# Streams

def range($end): range(0; $end; 1);
def range($start; $end): range($start; $end; 1);
def first: .[0];
def last: .[-1];
def nth($position): .[$position];
def nth($position; stream):
  if $position < 0 then error("nth doesn't support negative indices") else first(skip($position; stream)) end;
def isempty(stream): first(stream | true) // false | not;
def any(stream; condition): first(stream | select(condition) | true) // false;
def all(stream; condition): any(stream; condition | not) | not;
def any(condition): any(.[]; condition);
def all(condition): all(.[]; condition);
def any: any(.);
def all: all(.);
def repeat(step): def again: step, again; again;
def while(condition; step): def again: select(condition) | ., (step | again); again;
def until(condition; step): def again: if condition then . else step | again end; again;
def recurse(step): def visit: ., (step | visit); visit;
def recurse(step; condition): recurse(step | select(condition));

# Paths

def paths: skip(1; path(..));
def paths(condition): skip(1; path(., (.[]? | .. | select(condition))));
def del(target): delpaths([path(target)]);
def pick(target): . as $whole | reduce path(target) as $path (null; setpath($path; $whole | getpath($path)));
def map_values(update): .[] |= update;
def with_entries(update): to_entries | map(update) | from_entries;
def walk(update):
  def visit: if . >= {} then .[] |= visit elif . >= [] then map(visit) end | update;
  visit;
def fromstream(events):
  foreach events as $event ({};
    $event as [$path, $leaf]
    | if .complete then {} end
    | if $event | length == 2 then setpath(["value"] + $path; $leaf) end
    | .complete = (($path | length) + ($event | length) == 2);
    select(.complete).value);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

# Arrays and objects

def in(container): . as $key | container | has($key);
def inside(whole): . as $part | whole | contains($part);
def index($part): indices($part)[0];
def rindex($part): indices($part)[-1];
def flatten: flatten(infinite);
def sort_by(key): _sort_by(map([key]));
def group_by(key): _group_by(map([key]));
def unique_by(key): _unique_by(map([key]));
def min_by(key): _min_by(map([key]));
def max_by(key): _max_by(map([key]));
def transpose: . as $rows | [range(map(length) | max // 0) as $column | $rows | map(.[$column])];
def combinations:
  . as $choices | def extend: if length == ($choices | length) then . else . + ($choices[length][] | [.]) | extend end;
  [] | extend;
def combinations(count): [range(count) as $_ | .] | combinations;
def IN(stream): . as $wanted | any(stream; . == $wanted);
def IN(source; stream): any(source == stream; .);
def INDEX(rows; key): [rows | {key: key | tostring, value: .}] | from_entries;
def INDEX(key): INDEX(.[]; key);
def JOIN($index; rows; key): rows | [., $index[key]];
def JOIN($index; rows; key; combine): JOIN($index; rows; key) | combine;
def JOIN($index; key): [JOIN($index; .[]; key)];

# Strings

def trimstr($affix): ltrimstr($affix) | rtrimstr($affix);
def _pattern_and_flags:
  if type == "string" then [.] elif type == "array" and length > 0 then . else error("\(type) not a string or array") end;
def test($regex):
  if $regex | type == "string" then test($regex; null) else ($regex | _pattern_and_flags) as $r | test($r[0]; $r[1]) end;
def match($regex): ($regex | _pattern_and_flags) as [$pattern, $flags] | match($pattern; $flags);
def capture($regex): ($regex | _pattern_and_flags) as [$pattern, $flags] | capture($pattern; $flags);
def scan($pattern; $flags): _scan($pattern; "g" + $flags);
def scan($pattern): _scan($pattern; "g");
def split($pattern; $flags): _split($pattern; $flags + "g");
def splits($pattern; $flags): split($pattern; $flags)[];
def splits($pattern): splits($pattern; null);
def sub($pattern; replacement; $flags): _sub($flags; $pattern; replacement);
def sub($pattern; replacement): _sub(null; $pattern; replacement);
def gsub($pattern; replacement; $flags): _sub($flags + "g"; $pattern; replacement);
def gsub($pattern; replacement): _sub("g"; $pattern; replacement);

# Dates

def todateiso8601: strftime("%Y-%m-%dT%H:%M:%SZ");
def fromdateiso8601: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;
def todate: todateiso8601;
def fromdate: fromdateiso8601;

# What `yq` has besides, there without the prefix

def _yq_upcase: ascii_upcase;
def _yq_downcase: ascii_downcase;
def _yq_to_number: tonumber;
def _yq_to_string: tostring;
def _yq_to_json: tojson;
def _yq_from_json: fromjson;
def _yq_explode(target): .;
def _yq_with(target; update): target |= update;
def _yq_sort_keys(target): target |= if type == "object" then to_entries | sort_by(.key) | from_entries end;
