import { activity } from "./activity.js";
import { betweenClicks } from "./gestures.js";
import { follow, panel } from "./panel.js";

function render({ model, el }) {
  const { working, failure, showActivity } = activity(model);
  panel(el, "status", "Status", working, failure);
  el.firstChild.hidden = true;
  follow(model, () =>
    betweenClicks(() => {
      const content = model.get("_content");
      showActivity(content);
      el.firstChild.hidden = !content.error && !content.progress;
    }),
  );
}

export default { render };
