export { Button, IconButton, LinkButton } from "./Button";
export { ConfirmDialog, Dialog } from "./Dialog";
export { Fields } from "./Fields";
export { Segmented, SelectField, Switch, TextArea, TextField } from "./inputs";
export { Badge, Callout, Card, Page, Progress, Section, type Tone } from "./layout";
export { Markdown } from "./Markdown";
export { Empty, Failure, Loaded, Loading, Spinner } from "./states";
export { toast, toastError } from "./toasts";
