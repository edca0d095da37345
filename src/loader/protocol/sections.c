/*
 * sections.c
 *	  Write and read the sections that protocol.h describes.
 */
#include "loader/protocol/sections.h"

void
sections_put(Buffer *out, SectionTag tag, Buffer *fields)
{
	message_put_word(out, (int32_t) tag);
	message_put_string(out, fields->data, fields->len);
	fields->len = 0;
}

/* Leave the current section, and pass over the optional ones that follow it. */
static void
skip_to_required(Sections *sections)
{
	Message *rest = &sections->rest;

	rest->broken |= sections->current.broken;
	for (Message ahead = *rest;
		 message_has_more(&ahead) &&
		 message_get_word(&ahead) >= SECTION_FIRST_OPTIONAL;
		 *rest = ahead)
		(void) message_get_value(&ahead);
}

Message *
sections_enter(Sections *sections, SectionTag tag)
{
	Message *rest = &sections->rest;
	Value fields;

	if (!sections->tagged)
		return rest;
	skip_to_required(sections);
	if (message_get_word(rest) != (int32_t) tag ||
		(fields = message_get_value(rest)).len < 0)
	{
		rest->broken = true;
		return rest;
	}
	sections->current = message_within(fields);
	sections->current.broken = rest->broken;
	return &sections->current;
}

bool
sections_check(Sections *sections, LoadError *err)
{
	if (sections->tagged)
		skip_to_required(sections);
	return message_check(&sections->rest, err);
}
