"""An independent reading of Circe's rules, as SQL for SQLite, to hold acuity against.

It takes one table of events: event(domain, id, person, concept, source, start, finish, visit,
value, supply), and person(id, born, gender). Days are numbers, from 1 January 2020.
"""

import itertools

OPERATORS = {"lt": "<", "lte": "<=", "eq": "=", "!eq": "<>", "gt": ">", "gte": ">="}
ENDS = {"ConditionOccurrence": "coalesce(finish, start + 1)", "Measurement": "start + 1",
        "DrugExposure": "coalesce(finish, start + supply, start + 1)", "VisitOccurrence": "finish"}
PERIODS = "(SELECT person, start, finish FROM event WHERE domain = 'ObservationPeriod')"
aliases = (f"t{number}" for number in itertools.count())


def in_range(value, bounds):
    if bounds["Op"] in OPERATORS:
        return f"{value} {OPERATORS[bounds['Op']]} {bounds['Value']}"
    negation = "NOT" if bounds["Op"] == "!bt" else ""
    return f"{value} {negation} BETWEEN {bounds['Value']} AND {bounds['Extent']}"


def demographics(tests, e):
    parts = ["1"]
    if "Age" in tests:
        year = f"strftime('%Y', '2020-01-01', {e}.start || ' days')"
        parts.append(in_range(f"(SELECT {year} - born FROM person WHERE id = {e}.person)",
                              tests["Age"]))
    if "Gender" in tests:
        parts.append(f"(SELECT gender FROM person WHERE id = {e}.person)"
                     f" = {tests['Gender'][0]['CONCEPT_ID']}")
    return " AND ".join(parts)


def observed(events, prior=0, post=0):
    return (f"SELECT e.*, p.start AS op_start, p.finish AS op_end FROM ({events}) e"
            f" JOIN {PERIODS} p ON p.person = e.person"
            f" AND e.start BETWEEN p.start + {prior} AND p.finish - {post}")


def select(criterion):
    """Concept set N holds concept N."""
    (domain, tests), = criterion.items()
    e = next(aliases)
    rows = (f"SELECT id, person, concept, start, {ENDS[domain]} AS finish, visit, value,"
            " row_number() OVER (PARTITION BY person ORDER BY start, id) AS place FROM event"
            f" WHERE domain = '{domain}' AND concept = {tests.get('CodesetId', 'concept')}")
    where = [demographics(tests, e)]
    if tests.get("First"):
        where.append("place = 1")
    if "ValueAsNumber" in tests:
        where.append(in_range("value", tests["ValueAsNumber"]))
    if "CorrelatedCriteria" in tests:
        rows = observed(rows)
        where.append(holds(tests["CorrelatedCriteria"], e))
    return (f"SELECT id, person, concept, start, finish, visit FROM ({rows}) {e}"
            f" WHERE {' AND '.join(where)}")


def counts(member, index):
    e, anywhere = next(aliases), member.get("IgnoreObservationPeriod")
    where = [f"{e}.person = {index}.person"]
    if not anywhere:
        where.append(f"{e}.start BETWEEN {index}.op_start AND {index}.op_end")
    for key in member.keys() & {"StartWindow", "EndWindow"}:
        window = member[key]
        tested = "finish" if window.get("UseEventEnd", key == "EndWindow") else "start"
        anchor = "finish" if window.get("UseIndexEnd") else "start"
        for bound, sign, edge in ((window["Start"], ">=", "op_start"),
                                  (window["End"], "<=", "op_end")):
            if "Days" in bound:
                where.append(f"{e}.{tested} {sign} {index}.{anchor}"
                             f" + {bound['Days'] * bound['Coeff']}")
            elif not anywhere:
                where.append(f"{e}.{tested} {sign} {index}.{edge}")
    if member.get("RestrictVisit"):
        where.append(f"{e}.visit = {index}.visit")
    wanted = member["Occurrence"]
    counted = {None: "*", "START_DATE": f"DISTINCT {e}.start", "VISIT_ID": f"DISTINCT {e}.visit",
               "DOMAIN_CONCEPT": f"DISTINCT {e}.concept"}[wanted.get("CountColumn")]
    return (f"(SELECT count({counted}) FROM ({select(member['Criteria'])}) {e}"
            f" WHERE {' AND '.join(where)}) {('=', '<=', '>=')[wanted['Type']]} {wanted['Count']}")


def holds(group, index):
    members = ([counts(member, index) for member in group["CriteriaList"]]
               + [demographics(tests, index) for tests in group.get("DemographicCriteriaList", [])]
               + [holds(inner, index) for inner in group.get("Groups", [])])
    test = {"ALL": f"= {len(members)}", "ANY": "> 0", "AT_LEAST": f">= {group.get('Count')}",
            "AT_MOST": f"<= {group.get('Count')}"}[group["Type"]]
    return f"({' + '.join(f'({member})' for member in members)}) {test}"


def limited(events, limit):
    if limit["Type"] == "All":
        return events
    sign = {"First": 1, "Last": -1}[limit["Type"]]
    return [min(own, key=lambda event: (sign * event["start"], event["id"]))
            for _, own in itertools.groupby(events, lambda event: event["person"])]


def merged(spans, pad):
    """By painting the half-days that the padded spans cover, and reading off the runs."""
    covered = {half for start, end in spans for half in range(2 * start, 2 * (end + pad) + 1)}
    starts = sorted(half // 2 for half in covered if half - 1 not in covered)
    return list(zip(starts, sorted(half // 2 - pad for half in covered if half + 1 not in covered)))


def exit_of(database, definition, event):
    strategy, person, ends = definition["EndStrategy"] or {}, event["person"], [event["op_end"]]
    if "DateOffset" in strategy:
        field = "finish" if strategy["DateOffset"]["DateField"] == "EndDate" else "start"
        ends.append(event[field] + strategy["DateOffset"]["Offset"])
    if "CustomEra" in strategy:
        era = strategy["CustomEra"]
        spans = database.execute(
            f"SELECT start, {ENDS['DrugExposure']} + ? FROM event WHERE domain = 'DrugExposure'"
            " AND person = ? AND ? IN (concept, source)",
            (era["Offset"], person, era["DrugCodesetId"])).fetchall()
        ends += [end for start, end in merged(spans, era["GapDays"]) if start <= event["start"]]
    for criterion in definition.get("CensoringCriteria", []):
        ends += [row["start"] for row in database.execute(
            f"SELECT start FROM ({select(criterion)}) WHERE person = {person}")]
    return min(end for end in ends if end >= event["start"])


def cohort(database, definition):
    """Its rows as (person, start, end), in order."""
    def meeting(events, groups):
        tests = " AND ".join(["1"] + [holds(group, "i") for group in groups])
        passed = {row[0] for row in database.execute(f"SELECT id FROM ({entry}) i WHERE {tests}")}
        return [event for event in events if event["id"] in passed]

    primary = definition["PrimaryCriteria"]
    entry = observed(" UNION ALL ".join(map(select, primary["CriteriaList"])),
                     *primary["ObservationWindow"].values())
    events = limited(database.execute(f"SELECT * FROM ({entry}) ORDER BY person").fetchall(),
                     primary["PrimaryCriteriaLimit"])
    if "AdditionalCriteria" in definition:
        events = limited(meeting(events, [definition["AdditionalCriteria"]]),
                         definition["QualifiedLimit"])
    events = limited(meeting(events, [rule["expression"] for rule in definition["InclusionRules"]]),
                     definition["ExpressionLimit"])
    return [(person, *span) for person, own in itertools.groupby(events, lambda e: e["person"])
            for span in merged([(e["start"], exit_of(database, definition, e)) for e in own],
                               definition["CollapseSettings"]["EraPad"])]
