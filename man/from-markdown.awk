# Turns docs/configuration.md into scdoc. Each row of a table of keys becomes a paragraph.

function inline(text)
{
	gsub(/[\\*_]/, "\\\\&", text)
	gsub(/`/, "*", text)
	while (match(text, /\[[^]]*\]\([^)]*\)/)) {
		split(substr(text, RSTART, RLENGTH), link, /[][]/)
		text = substr(text, 1, RSTART - 1) link[2] substr(text, RSTART + RLENGTH)
	}
	return text
}

/^```/ { in_example = !in_example; print "```"; next }
in_example { print; next }
/^# / { print "# DESCRIPTION"; next }
/^## / { print "# " toupper(substr($0, 4)); next }
/^\| `/ {
	split($0, cells, / ?\| ?/)
	label = cells[3] ~ /^required/ ? "" : "default: "
	print inline(cells[2]) " (" label inline(cells[3]) ")\n\t" inline(cells[4]) "\n"
	next
}
/^\|/ { next }
{ print inline($0) }
