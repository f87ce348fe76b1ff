// A student who has scrolled away from the class's strip is told when the teacher opens something.
{
  let newest;
  lab.afterDrawing.push(() => {
    const strip = document.querySelector(".class[data-newest]");
    const isNews = strip?.dataset.newest > newest;
    newest = Number(strip?.dataset.newest);
    if (!isNews || strip.getBoundingClientRect().top >= 0) return;
    lab.effects.notice('<p role="status">The teacher has opened something. <button class="primary">Show me</button></p>');
    document.querySelector("#notice .primary").onclick = () => (lab.dismiss(), scrollTo(0, 0));
  });
}
