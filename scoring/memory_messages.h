/* memory_messages.h - the messages of a file, kept compressed in case a patient must be rebuilt. */
#pragma once

#include "scoring/engine.h"

struct memory_messages;

struct memory_messages *memory_messages_new(void);
void memory_messages_free(struct memory_messages *messages);

/* Keeps a message that the engine has applied, or moves those that a job has. */
void memory_messages_add(struct memory_messages *messages, struct text bytes,
                         const struct engine_output *output);

/* As in struct record_source. */
void memory_messages_next(struct memory_messages *messages, int64_t patient_key, int64_t after,
                          struct past_message *message);
int64_t memory_messages_count(const struct memory_messages *messages);
