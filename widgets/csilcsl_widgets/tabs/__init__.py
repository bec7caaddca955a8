"""The dashboard's tabs. A tab is one folder here, and one line in `model.tabs.TABS`.

The folder has `build(state: StudyState) -> ipywidgets.Widget`. It is imported and built when its
tab is first opened, and the widget fills a scrolling page under the masthead. Most tabs are one
`views.view.View`. A hidden tab lives on, so one with costly content follows "tab" and waits.

What the shared state offers:

    state.tab = "study"                send the user to a tab
    state.open(build, ...)             make `build()`, a Study, in the background, and show it;
                                       with a `reference` graph, a lesson's `note`, or a `link`
                                       the study before joins `state.current.history`
    state.change(label, work)          run `work(study)` in the background, as for `study.add`
    state.run(label, work, then, ...)  any other background job; `state.stop(label)` abandons it
    state.note = Note(title, text)     a few lines above the first screen
    state.error, state.busy            the shell shows errors, progress and Stop on every tab

Jobs run one at a time. One reports progress, and can be stopped, wherever it calls
`csilcsl_core.progress.report`. An `InputError` from a job or a view's action is shown as it is.

Every `Settings` made from the page's input goes through `caps.checked` before any work starts;
`caps.check` does the same for a number of seeds or rows.

`presets` has the two methods and the bundled networks by name, and `links.SOURCES` takes another
way for a link to give its network.

In static/:

    theme.css    colours (use only these: they turn dark), cards, buttons, fields, tables, notices
    parts.js     card, button, labelled, fillSelect, table, download
    terms.js     term and explained, which explain the words of glossary.js in place
    plot.js      a themed plotly figure inside a view that extends `views.chart.Chart`
    graph.js     the drawing of a local graph, from the data of `graph_content.graph_content`
    panel.js     act, follow and panel: the link to the view in Python. Actions arrive in order
                 (connection.js), and a double click counts once (gestures.js)

On a large screen the whole page is scaled up, so read a pointer with `pointIn` from dom.js.
"""
