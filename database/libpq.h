/* libpq.h - PostgreSQL's client library, loaded when it is first needed. Linking it would have
 * every command, and every site on SQLite, load some twenty libraries at each start. */
#pragma once

#include "base/error.h"

#include <postgresql/libpq-fe.h>

/* clang-format off */
#define LIBPQ_FUNCTIONS(X)                                                                         \
    X(PQclear) X(PQconndefaults) X(PQconnectdbParams) X(PQconninfoFree) X(PQconninfoParse)         \
    X(PQconsumeInput) X(PQdb) X(PQenterPipelineMode) X(PQerrorMessage) X(PQfinish) X(PQflush)      \
    X(PQftype) X(PQgetResult) X(PQgetisnull) X(PQgetlength) X(PQgetvalue) X(PQhost) X(PQisBusy)    \
    X(PQntuples) X(PQpipelineSync) X(PQport) X(PQresultErrorField) X(PQresultMemorySize)           \
    X(PQresultStatus) X(PQsendPrepare) X(PQsendQueryParams) X(PQsendQueryPrepared)                 \
    X(PQsetNoticeReceiver) X(PQsetnonblocking) X(PQsocket) X(PQsslStruct) X(PQstatus)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define LIBPQ_MEMBER(name) __typeof__(name) *name;

extern struct libpq {
    LIBPQ_FUNCTIONS(LIBPQ_MEMBER)
} pq;

/* Fills in `pq`, the first time. */
MUST_CHECK bool libpq_load(struct error *err);
