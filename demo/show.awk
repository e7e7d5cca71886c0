# Given the results and then the feed, prints each message's story (its ZST segment) and the results
# that it caused. A result has the MSH-7 of its cause.

BEGIN {
	FS = "|"
	shown["NEWS2"] = shown["GAPS"] = "%s"
	shown["NEWS2_PARTIAL"] = shown["GAPS_PARTIAL"] = shown["READMISSION_PARTIAL"] = "(%s)"
	shown["NEWS2_BAND"] = ", %s risk"
	shown["NEWS2_RESPONSE"] = "\n" sprintf("%31s", "") "%s"
	shown["GAPS_BAND"] = ", admission %s"
	shown["GAPS_ADMISSION"] = " (%s%%)"
	shown["READMISSION"] = "%s%% within 30 days"
	shown["LACE"] = "; LACE index %s"
}

function code(field)
{
	sub(/\^.*/, "", field)
	return field
}

$1 == "MSH" { time = substr($7, 1, 12); type = substr($9, 1, 7) }

NR == FNR && $1 == "OBR" {
	results[time] = results[time] sprintf("\n%16s<- %-12s", "", code($5))
	results[time] = results[time] ($26 == "C" ? "corrected to " : "")
}

NR == FNR && $1 == "OBX" && code($4) in shown {
	results[time] = results[time] sprintf(shown[code($4)], $6)
}

$1 == "ZST" {
	printf "\n%s-%s %s:%s  %s  %s%s\n", substr(time, 5, 2), substr(time, 7, 2), substr(time, 9, 2),
		substr(time, 11, 2), type, $2, results[time]
}
