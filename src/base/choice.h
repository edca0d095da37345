/*
 * choice.h
 *	  A setting that may be left to the program.
 */
#ifndef BULKFILL_CHOICE_H
#define BULKFILL_CHOICE_H

typedef enum Choice
{
	CHOICE_AUTO,
	CHOICE_ON,
	CHOICE_OFF
} Choice;

#endif
