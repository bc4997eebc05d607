//! Classes of English words, each a list separated by spaces.

/// May come before the name or a request without changing either.
pub const OPENERS: &str = "hey hi hello ok okay oh so um uh er well alright right now please yo morning good";

pub const ANSWERS: &str =
    "yes yeah yep yup sure no nope nah stop cancel quiet enough mind nevermind confirm confirmed approve";

pub const CONJUNCTIONS: &str = "and or but because if when then since while although unless whether";

pub const PREPOSITIONS: &str = "about after against as at before behind by for from in into like of on onto \
    over than through to towards under using via with without called named titled saying regarding";

pub const DETERMINERS: &str =
    "a an the this that these those my our your his her their its some any all every";

/// Always subjects, so an auxiliary before one asks a question.
pub const SUBJECTS: &str = "i you we he she they there anyone anybody someone";

pub const AUXILIARIES: &str = "is was are were has had have does did do can could will would should shall may \
    might must isn't wasn't aren't hasn't hadn't doesn't didn't can't cannot couldn't won't wouldn't shouldn't";

pub const MODALS: &str = "can could will would should shall may might must to don't didn't doesn't can't won't \
    let's i'll we'll i've we've i'm we're";

pub const QUESTION_WORDS: &str = "what what's when when's where where's who who's why how how's which whose";

/// Commands that are answered in words alone.
pub const ASKS_FOR_WORDS: &str = "explain describe define";

/// Verbs that open a command.
pub const COMMANDS: &str = "add amend approve ask assign book bring build call cancel change check close comment \
    compare copy create delete deploy do don't draft edit email explain file find fix forget get give go help let \
    let's link list log look make mark merge message move mute note open pause ping play post pull push put raise \
    read record remember remind remove rename reopen repeat reply report restart resume review run save say \
    schedule search send set share show spin start stop summarise summarize switch take tell thank thanks track \
    translate try turn type undo update use write";

/// Verbs and titles that take a person next, so a name after one is spoken of.
pub const TAKE_A_PERSON: &str = "tell tells told ask asks give gives gave teach taught let lets make made call \
    calls show say says said think thinks thought know knows knew hear heard see saw seen met meet love loves \
    hate hates trust want wants need needs got built wrote broke bought found left set mr mrs ms miss mister dr \
    doctor sir lord captain uncle old new it's that's he's i'm here's there's name word project";

/// Past tenses that do not end in -ed.
pub const IRREGULAR_PASTS: &str = "said told made got took gave went came saw heard thought knew found wrote \
    sent broke kept left lost forgot understood woke spoke ran built caught became began brought felt stood sat";

/// May stand between a subject and its verb.
pub const ADVERBS: &str = "just also always never still already really often sometimes only actually probably \
    usually even finally apparently now itself himself";

/// Everyday words that sound like the name. Whisper mostly writes one because it was said.
pub const NEAR_MISSES: &str = "service servers serves nervous harvest travis davis mavis elvis drivers drives \
    office garbage surface novice obvious previous device saves leaves moves gives lives waves curves carves \
    reviews refuse travers covers jars javas chavez charles paris justice canvas purpose";
